# frozen_string_literal: true

require "test_helper"
require_relative "../plugins/plugin_helpers"

# Gems that depend on how a server starts its threads, and on how many it runs.
class GemThreadsTest < ServerTest
  include PluginHelpers

  parallelize_me!

  # request_store 1.6 keeps its Hash in fiber storage, which a new thread inherits.
  BUNDLE = AppBundle.new("request_store" => "1.6.0", "connection_pool" => "3.0.2")

  STORE = <<~RUBY
    require "request_store"
    require "socket"

    use RequestStore::Middleware
    run(lambda do |env|
      next [200, {}, [Puma.stats_hash[:running].to_s]] if env["PATH_INFO"] == "/threads"

      RequestStore[:user] = env["QUERY_STRING"]
      UNIXSocket.open(env["HTTP_GATE"], &:read)
      [200, {}, [RequestStore[:user].to_s]]
    end)
  RUBY

  # A checkout that finds the pool empty fails at once. The sleep stands for a query.
  POOL = <<~RUBY
    require "connection_pool"

    lock = Mutex.new
    made = nil
    pool = -> { lock.synchronize { made ||= ConnectionPool.new(size: 5, timeout: 0) { Object.new } } }
    %s
    run ->(_) { pool.call.with { sleep 0.05 }.then { [200, {}, []] } }
  RUBY

  def teardown = @gate&.close

  def test_request_store_holds_no_other_users_value_after_threads_end_and_begin
    serve("threads 0, 16", bundle: BUNDLE, rackup: STORE, files: { "config/oncilla.rb" => "thread_idle_timeout 0.1" })

    [1..8, 101..116].each do |users|
      assert_equal users.map(&:to_s), answers_together(users)
      await_few_threads
    end
  end

  { at_boot: "pool.call", on_first_use: "" }.each do |time, line|
    define_method(:"test_no_request_fails_on_a_connection_pool_that_is_made_#{time}") do
      serve("", bundle: BUNDLE, rackup: format(POOL, line), files: { "config/oncilla.rb" => "threads :auto" })
      clients = Array.new(42) { connect }.each { _1.send_request("GET", "/") }

      assert_equal({ 200 => 42 }, clients.map { _1.read_response.status }.tally, server.report)
    end
  end

  private

  def gate = @gate ||= Gate.new

  def answers_together(users)
    clients = users.map { connect.send_request("GET", "/?#{_1}", headers: { "Gate" => gate.path }) }
    gate.await(users.size)
    users.size.times { gate.open }
    clients.map { _1.read_response.body }
  end

  def await_few_threads
    client = connect
    server.await("idle threads to end") { Integer(client.get("/threads").body) <= 2 }
  end
end
