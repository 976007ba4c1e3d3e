# frozen_string_literal: true

require "test_helper"
require_relative "stream_helpers"

# What a silent stream learns of its client, and what it sends to keep the connection.
class StreamLeavingTest < ServerTest
  include StreamHelpers

  parallelize_me!

  def test_a_client_that_leaves_frees_its_connection_and_the_next_write_raises
    [{}, { type: "text/plain" }].each_with_index do |params, round|
      open_stream("/silent", **params).close

      assert_metrics "connections" => 0, "streams" => 0
      assert_equal 2 * round, notes.size, "Nothing is raised into code that waits"
      release(1)
      await_note("raised Oncilla::ClientDisconnected", count: round + 1)
    end

    assert_equal ["closed: true"] * 2, notes.grep(/closed/)
  end

  def test_so_does_one_behind_a_proxy_that_speaks_http10
    client = connect.send_request("GET", route("/silent", gated: true), version: "1.0")
    client.read_until("first\n\n")
    client.close

    assert_metrics "connections" => 0
  end

  def test_a_client_that_only_closes_its_sending_side_gets_everything
    client = open_stream(type: "text/plain").close_write
    client.silent_for?(1)
    release(1)

    assert_equal "last", rest(client)
  end

  def test_the_client_of_a_long_poll_is_noticed_too
    serve("long_poll '/poll'", half_close_grace: 0)
    client = submit("/poll")
    gate.await(1)
    client.close

    assert_metrics "connections" => 0
  end

  def test_a_heartbeat_comes_between_events_and_never_within_one
    serve(stream_heartbeat: "50ms")
    client = open_stream("/halves")

    assert client.silent_for?(0.3)
    release(1)

    assert_equal ["st\n\n", ":\n\n", ":\n\n"], Array.new(3) { client.read_chunk }
  end

  def test_no_heartbeat_lands_in_a_compressed_stream_or_one_of_another_type
    serve(stream_heartbeat: "20ms")
    clients = [open_stream("/silent", "content-encoding": "gzip"), open_stream("/silent", type: "text/plain")]

    assert(clients.all? { _1.silent_for?(0.2) })
  end

  def test_one_thread_feeds_streams_that_have_none_and_hears_of_those_that_leave
    clients = Array.new(50) { submit("/subscribe").tap(&:read_head) }
    server.await("the last to subscribe") { metrics["threads_busy"].zero? }

    assert_answer 200, "0", connect.get("/broadcast?size=3")
    assert_equal ["xxx"], clients.map(&:read_chunk).uniq
    assert_operator app_threads, :<=, 8
    clients.each(&:close)
    await_note("closed: true", count: 50)
  end

  def test_a_subscriber_that_does_not_read_holds_up_no_writer
    submit("/subscribe").read_head
    feeder = connect

    assert_includes(Array.new(200) { feeder.get("/broadcast?size=200000").body }, "1")
  end
end
