# frozen_string_literal: true

require "test_helper"

# `threads :auto` beside pools that are not Active Record's. test/ecosystem has the real gem.
class PoolsTest < ServerTest
  parallelize_me!

  POOL = <<~RUBY
    class ::ConnectionPool
      attr_reader :size

      def initialize(size:) = @size = size
      def checkout = nil
      def checkin = nil
    end
  RUBY

  def setup = (skip "auto is a plain pool of 5" if RUBY_VERSION < "3.2")

  def test_a_pool_from_the_boot_limits_the_ceiling_and_plugins_see_it
    @server = start_server(rackup: "#{POOL}$pool = ConnectionPool.new(size: 7)\nrun ->(_) {}",
                           config: "before_restart { |launcher| p ceiling: launcher.options[:max_threads] }")
    server.signal("USR2")

    assert_includes server.log, "Threads: 0 to 7 (auto, limited by the smallest connection pool)"
    assert_equal "7", server.await_log(/ceiling\W+(\d+)/)[1]
  end

  def test_a_pool_that_a_request_makes_lowers_the_ceiling_but_not_below_pumas
    @server = start_server(rackup: "#{POOL}run ->(_) { $pool ||= ConnectionPool.new(size: 1); [200, {}, []] }",
                           config: 'access_log "stdout", format: :json')
    2.times { connect.get("/") }

    assert server.await_log("now runs up to 5 threads, since the app has made a pool of 1")
    assert server.await_log('"threads":5,')
  end
end
