# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Things that happen while a response is still on its way.
class LateEventsTest < ServerTest
  include HttpHelpers

  def test_a_refusal_behind_a_large_response_reaches_a_client_that_has_half_closed
    client = slow_reader.send_request("GET", route("/whole", size: 256 * KIB))
    head = client.read_head
    client.write("?" * 100 * KIB).close_write
    await_io_thread

    assert_payload 256 * KIB, client.read_body(head)
    assert_equal 400, client.read_response.status
  end

  def test_a_callable_that_raises_ends_the_response_while_its_writer_waits
    client = slow_reader.send_request("GET", route("/raise_beside_writer", gated: true))
    client.read_head
    await_note("writer waits")
    gate.open
    server.await_log("the callable fails")

    refute client.read_to_end(allow_reset: true).end_with?("0\r\n\r\n")
    await_note("stopped by") # By ClientDisconnected, or between two writes by its parent, IOError.
  end

  def test_another_clients_disconnect_is_an_ordinary_error
    assert_equal 500, connect.get("/raise_disconnect").status
    server.await_log("someone else's stream")
  end

  def test_a_stream_asked_for_within_the_idle_grace_gets_its_own_grace
    serve idle_shutdown_grace: 60
    client = connect.tap { |idle| idle.get("/") }
    server.signal("TERM")
    server.await_log("Stopping")

    assert client.silent_for?(0.1)
    client.send_request("GET", route("/stream", gated: true)).read_head

    assert_equal "first", client.read_chunk
    gate.open

    assert_equal ["last", nil], [client.read_chunk, client.read_chunk]
  end

  private

  def settings = super.merge(stream_buffer_limit: 64 * KIB)
end
