# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Ordinary HTTP/1.0 and 1.1 conversations.
class ExchangeTest < ServerTest
  include HttpHelpers

  def test_a_response_has_a_length_and_a_date
    response = connect.get("/")

    assert_equal %w[1.1 OK 5 hello], [response.version, response.reason, response["content-length"], response.body]
    assert_match(/\A\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT\z/, response["date"])
  end

  def test_a_connection_carries_many_requests
    client = connect

    1500.times { |n| assert_answer 200, n.to_s, client.post("/echo", n.to_s) }
  end

  def test_either_side_can_ask_for_a_close
    [connect.send_request("GET", "/", headers: { "Connection" => "close" }),
     connect.send_request("GET", "/farewell"),
     connect.send_request("GET", "/", version: "1.0")].each do |client|
      assert_equal "close", client.read_response["connection"]
      assert_closed client
    end
  end

  def test_http_1_0_can_ask_to_keep_the_connection
    client = connect

    2.times do
      assert_equal "keep-alive",
                   client.get("/", version: "1.0", headers: { "Connection" => "keep-alive" })["connection"]
    end
  end

  def test_a_stream_to_http_1_0_ends_with_the_connection
    response = connect.get("/stream", version: "1.0", headers: { "Connection" => "keep-alive" })

    assert_equal [nil, "close", "firstlast"], [response["transfer-encoding"], response["connection"], response.body]
  end

  def test_a_request_may_come_byte_by_byte
    client = connect
    "#{chunked_head("/echo")}2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nX: y\r\n\r\n".each_char { |byte| client.write(byte) }

    assert_answer 200, "hello", client.read_response
  end

  def test_pipelined_requests_run_one_at_a_time_in_order
    client = connect.write(RawClient.request("GET", route("/gate", gated: true)) +
                           RawClient.request("GET", route("/say", word: "second")))
    gate.await
    await_io_thread

    assert_empty notes
    gate.open

    assert_equal %w[opened second], Array.new(2) { client.read_response.body }
  end

  def test_a_pipeline_longer_than_every_buffer_is_answered_in_full
    bodies = Array.new(600) { |n| n.to_s * (n * 3) }
    client = connect
    writer = Thread.new { bodies.each { |body| client.send_request("POST", "/echo", body:) } }

    bodies.each { |body| assert_answer 200, body, client.read_response }
    writer.join
  end

  def test_a_request_sent_while_another_runs_is_answered_after_it
    client = hold_thread.send_request("GET", "/")
    await_io_thread
    gate.open

    assert_equal %w[opened hello], Array.new(2) { client.read_response.body }
  end

  def test_nothing_runs_after_a_request_that_closes_and_its_response_survives_unread_input
    client = slow_reader.send_request("GET", route("/whole", size: 256 * KIB), headers: { "Connection" => "close" })
    head = client.read_head
    await_io_thread
    client.send_request("GET", route("/say", word: "late"))

    assert_payload 256 * KIB, client.read_body(head)
    assert_closed client
    assert_empty notes
  end

  def test_a_body_that_the_app_ignores_is_not_read_as_a_request
    client = connect

    assert_answer 200, "hello", client.post("/", RawClient.request("GET", "/farewell"))
    assert_answer 200, "hello", client.get("/")
  end

  def test_continue_comes_before_the_body_is_sent
    client = connect
    { { "Content-Length" => 2 } => "hi", { "Transfer-Encoding" => "chunked" } => "2\r\nhi\r\n0\r\n\r\n" }
      .each do |framing, body|
      assert_equal 100, client.write(post_head("/echo", framing.merge("Expect" => "100-continue"))).read_response.status
      assert_answer 200, "hi", client.write(body).read_response
    end
  end

  def test_continue_waits_for_the_response_before_it
    client = hold_thread.write(post_head("/echo", "Content-Length" => 2, "Expect" => "100-continue"))
    await_io_thread
    gate.open

    assert_equal [200, 100], Array.new(2) { client.read_response.status }
    assert_answer 200, "hi", client.write("hi").read_response
  end

  def test_head_gets_no_body_of_any_kind
    client = connect

    assert_equal "5", client.request("HEAD", "/sized")["content-length"]
    assert_equal 200, client.request("HEAD", "/stream").status
    assert_equal 200, client.request("HEAD", route("/file", path: __FILE__)).status
    assert_answer 200, "hello", client.get("/")
  end

  def test_a_client_that_half_closes_gets_every_response
    client = connect.write(RawClient.request("GET", "/") + RawClient.request("GET", route("/whole", size: LARGE)))
    client.close_write

    assert_answer 200, "hello", client.read_response
    assert_payload LARGE, client.read_response.body
    assert_closed client
  end

  def test_a_half_close_does_not_end_a_stream
    client = connect.send_request("GET", route("/stream", gated: true)).close_write
    head = client.read_head
    await_io_thread
    gate.open

    assert_equal "firstlast", client.read_body(head)
  end

  def test_concurrent_clients_get_their_own_responses
    answers = Array.new(20) do |id|
      Thread.new(connect) { |client| Array.new(50) { |n| client.post("/echo", "#{id}.#{n}").body } }
    end

    assert_equal Array.new(20) { |id| Array.new(50) { |n| "#{id}.#{n}" } }, answers.map(&:value)
  end
end
