# frozen_string_literal: true

require "test_helper"
require_relative "stream_helpers"

# Stops and restarts of a single process that has streams open.
class StreamRestartTest < ServerTest
  include StreamHelpers

  parallelize_me!

  WAITING = "Serving until the open streams end"

  def test_a_restart_serves_pages_while_it_waits_and_leaves_new_streams_to_the_next_program
    old = Array.new(3) { open_stream("/events/#{_1}") }
    sleep 0.3 # They must have lasted.
    expecting(WAITING) { server.signal("USR2") }
    later = submit("/events/4")

    assert_serving
    assert later.silent_for?(0.2)
    expecting(/^Restarted/) { release(3) }
    later.read_head
    release(1)

    assert_equal(%w[last last last firstlast], [*old, later].map { rest(_1) })
    refute_match(/ut off/, server.log)
  end

  def test_an_endless_stream_is_cut_off_after_the_timeout_and_holds_up_nothing_more
    serve(worker_shutdown_timeout: 1)
    endless = open_stream("/whose")
    expecting(/^Restarted/) { server.signal("USR2") }

    assert_empty endless.read_to_end(allow_reset: true)
    assert_includes server.log, "Cut off GET /whose"
    refute_includes server.log, "(worker_shutdown_timeout)"
  end

  def test_a_stop_during_that_wait_serves_what_was_left_to_the_next_program
    open_stream
    expecting(WAITING) { server.signal("USR2") }
    later = connect.send_request("GET", "/", headers: { "Accept" => "text/event-stream" })

    assert later.silent_for?(0.2)
    server.signal("TERM")

    assert_answer 200, "hello", later.read_response
  end

  def test_a_stop_serves_a_request_that_is_queued_behind_an_endless_stream
    serve(threads: 1, worker_shutdown_timeout: 3)
    endless = open_stream("/whose")
    page = assert_page_waits
    server.signal("TERM")

    assert_answer 200, "hello", page.read_response
    assert_empty endless.read_to_end(allow_reset: true)
    server.await_log("Cut off GET /whose")
  end
end
