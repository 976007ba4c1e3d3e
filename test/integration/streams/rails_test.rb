# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require_relative "stream_helpers"

# ActionController::Live, with three threads and as many database connections.
class StreamRailsTest < ServerTest
  include StreamHelpers

  def test_live_streams_block_no_page
    30.times { open_stream("/ticks", count: 2, ms: 60_000) }

    assert_equal 200, connect.get("/").status
  end

  def test_actions_that_lease_a_connection_leave_enough_for_pages_during_and_after
    streams = Array.new(12) { open_stream("/live/leasing") }
    release(12)

    assert_equal [200], Array.new(6) { connect.get("/notes.json").status }.uniq
    assert_equal ["last"], streams.map { rest(_1) }.uniq
    assert_equal 200, connect.get("/notes.json").status
  end

  def test_the_first_write_after_the_client_has_left_raises
    open_stream("/live/abandoned").close

    assert_metrics "connections" => 0
    release(1)

    await_note("raised")
  end

  private

  def fixture = "../integration/streams/rails_app.rb"

  def settings = super.merge(threads: 3)

  def server
    options = RailsExample.oncilla(env: { "RAILS_MAX_THREADS" => "3" }).except(:chdir)
    @server ||= shared_server(**server_options(**options))
  end
end
