# frozen_string_literal: true

require "test_helper"

# Some of the binding runs without the GVL, perhaps while another thread compacts the heap. Compaction locks pages,
# and Ruby counts each touch of one.
class GcWakingTest < ServerTest
  # The emptiest pages stay locked longest, so the Thread objects are spread among garbage.
  APP = <<~RUBY
    run lambda { |env|
      GC.disable
      Integer(env["QUERY_STRING"]).times do
        300.times { |size| "x" * size }
        Thread.new { loop { sleep(rand / 2) } }
      end
      GC.enable
      faults = Array.new(3) do
        sleep 0.05 # Those that woke during the last compaction go back to sleep.
        before = GC.stat(:read_barrier_faults)
        GC.verify_compaction_references(toward: :empty, expand_heap: true)
        GC.stat(:read_barrier_faults) - before
      end
      [200, {}, [faults.sort[1].to_s]] # The median leaves out a chance touch of Ruby's own.
    }
  RUBY

  attr_reader :server

  def setup
    skip "before Ruby 3.3, the hook gets no Thread" if RUBY_VERSION < "3.3"
    @server = start_server(rackup: APP, config: 'top_dir "top"')
  end

  def test_the_hook_of_a_thread_that_wakes_stays_off_the_heap = assert_equal(0, faults(sleepers: 300))

  def test_answering_oncilla_top_stays_off_the_heap
    socket = server.await("the socket") { Dir[server.path("top/*.server")].first }
    compacting = Thread.new { faults(sleepers: 0) }
    assert_match(/"kind":"end"/, UNIXSocket.open(socket, &:read)) until compacting.join(0.001)

    assert_equal 0, compacting.value
  end

  private

  def faults(sleepers:) = Integer(connect(timeout: 60).get("/?#{sleepers}").body)
end
