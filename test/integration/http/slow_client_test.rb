# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# With one app thread, any client that cost a thread would stop the server.
class SlowClientTest < ServerTest
  include HttpHelpers

  def test_silent_and_unfinished_requests_cost_no_thread
    starts = ["", "GET / HT", "#{post_head("/echo", "Content-Length" => 4)}ab", "#{chunked_head("/echo")}4\r\nab"]
    clients = (starts * 25).map { |start| connect.write(start) }

    assert_serving
    assert_answer 200, "abcd", clients.last.write("cd\r\n0\r\n\r\n").read_response
  end

  def test_an_unread_response_costs_no_thread
    client = slow_reader.send_request("GET", route("/whole", size: LARGE))
    head = client.read_head

    assert_serving
    assert_payload LARGE, client.read_body(head)
    assert_answer 200, "hello", client.get("/")
  end

  def test_an_unread_pipeline_costs_no_thread
    client = slow_reader.write(RawClient.request("GET", route("/whole", size: MIB)) * 24)
    head = client.read_head

    assert_serving
    assert_payload MIB, client.read_body(head)
    23.times { assert_payload MIB, client.read_response.body }
  end

  def test_an_unread_stream_within_the_buffer_limit_costs_no_thread
    serve stream_buffer_limit: 2 * LARGE
    client = slow_reader.send_request("GET", route("/pieces", size: LARGE))
    await_note "all written"

    assert_serving
    assert_payload LARGE, client.read_response.body
  end

  def test_a_stream_past_the_buffer_limit_waits_for_its_client
    serve stream_buffer_limit: 256 * KIB
    client = slow_reader.send_request("GET", route("/pieces", size: LARGE))
    head = client.read_head

    assert connect.send_request("GET", "/").silent_for?(0.3)
    assert_empty notes
    assert_payload LARGE, client.read_body(head)
  end

  def test_a_waiting_stream_learns_that_its_client_left
    serve stream_buffer_limit: 256 * KIB
    slow_reader.send_request("GET", route("/endless")).tap(&:read_head).close
    await_note "stopped by Oncilla::ClientDisconnected"

    assert_serving
  end

  def test_a_stream_with_a_length_waits_for_its_client_too
    serve stream_buffer_limit: 256 * KIB
    client = slow_reader.send_request("GET", route("/pieces", size: LARGE, "content-length": LARGE))
    head = client.read_head

    assert connect.send_request("GET", "/").silent_for?(0.3)
    assert_empty notes
    assert_payload LARGE, client.read_body(head)
  end

  def test_a_paused_client_loses_its_thread_only_to_a_request_that_waits
    serve stream_buffer_limit: 256 * KIB, busy_write_timeout: 0.1
    slow_reader.send_request("GET", route("/endless")).read_head

    refute(Deadline.new(1).poll { notes.any? })
    assert_serving
    server.await_log("Cut off GET /endless from 127.0.0.1: its client paused for busy_write_timeout")
  end

  def test_a_file_that_shrinks_while_it_is_sent_ends_the_connection
    server.write(tag, payload(LARGE))
    server.await("the file to age") { Time.now - File.ctime(server.path(tag)) > 0.05 }
    client = slow_reader.send_request("GET", route("/file", path: server.path(tag))).tap(&:read_head)
    File.truncate(server.path(tag), LARGE / 2)

    assert_operator client.read_to_end(allow_reset: true).bytesize, :<=, LARGE / 2
    assert_serving
  end

  private

  def settings = super.merge(threads: 1)
end
