# frozen_string_literal: true

require "test_helper"
require_relative "stream_helpers"

# A stream takes no pooled connection that a page under the ceiling may need.
class StreamPoolsTest < ServerTest
  include StreamHelpers

  parallelize_me!

  def test_a_stream_that_holds_a_connection_keeps_its_place_and_its_route_is_logged_once
    streams = [open_stream("/holding/1"), open_stream("/holding/2")]
    page = connect.send_request("GET", "/pooled")
    server.await_log("A stream of /holding/:id holds a pooled connection")

    assert page.silent_for?(0.6)
    release(2)

    assert_answer 200, "hello", page.read_response
    assert_equal(%w[last last], streams.map { rest(_1) })
    assert_equal 1, server.log.scan("holds a pooled").size
  end

  def test_streams_take_turns_at_the_pool_and_nothing_times_out
    streams = Array.new(12) { open_stream("/borrowing") }
    release(12)

    assert_equal [200], Array.new(4) { connect.get("/pooled").status }.uniq
    assert_equal ["last"], streams.map { rest(_1) }.uniq
    refute_match(/Timeout/, server.log)
  end

  def test_a_stream_that_holds_a_lock_which_every_page_waits_for_goes_ahead_in_the_end
    serve(stream_pool_timeout: "200ms")
    stream = open_stream("/locking")
    pages = Array.new(2) { submit("/locked") }
    await_note("waits", count: 2)
    release(1)

    assert_equal ["last", 200, 200], [rest(stream), *pages.map { _1.read_response.status }]
  end
end
