# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require_relative "overload_helpers"

# Rails' own health check, with every database connection taken.
class OverloadRailsTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  POOL = 2

  def test_up_is_answered_while_requests_hold_the_pool_wait_for_it_and_wait_for_a_thread
    serve_rails
    clients = fill_threads(POOL) << submit("/notes.json")
    server.await("a request to wait for the pool") { get("/waiters").body == "1" }
    clients += fill_queue(3, "/notes.json")

    assert_equal 200, get("/up").status
    assert_equal "1", get("/waiters").body
    POOL.times { gate.open }

    assert_equal [200], statuses(clients).uniq
  end

  private

  def serve_rails
    example = RailsExample.oncilla(env: { "RAILS_MAX_THREADS" => POOL.to_s })
    example[:env]["DATABASE_URL"] += "?checkout_timeout=60"
    serve(threads: POOL + 1, health_check: %w[/up /waiters], **example.except(:chdir))
  end

  def fixture = "../integration/overload/rails_app.rb"
end
