# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Every wait for a client has an end.
class TimeoutTest < ServerTest
  include HttpHelpers

  SHORT = 0.3

  def test_a_connection_that_sends_nothing_is_closed_without_a_response
    serve first_data_timeout: SHORT

    assert_takes_the_timeout { assert_closed connect }
  end

  def test_a_head_must_arrive_whole_in_time_however_steadily_it_trickles
    serve first_data_timeout: SHORT
    client = connect.write("GET / HTTP/1.1\r\nX: ")

    assert trickle(client, for_at_most: Deadline::DEFAULT_SECONDS), "The server waited as long as bytes came"
    assert_refused client, 408, "first_data_timeout"
  end

  def test_each_head_on_a_connection_has_its_own_time
    serve first_data_timeout: SHORT
    client = connect.tap { |first| first.get("/") }

    assert client.silent_for?(2 * SHORT)
    assert_takes_the_timeout { assert_refused client.write("GET /"), 408, "first_data_timeout" }
  end

  def test_a_body_may_trickle_but_not_fall_silent
    serve body_timeout: 1
    client = connect.write(post_head("/echo", "Content-Length" => 1000))

    refute trickle(client, for_at_most: 1.5), "The server gave up on a body that kept coming"
    assert_refused client, 408, "body_timeout"
  end

  def test_an_idle_connection_is_closed_without_a_response
    serve persistent_timeout: SHORT

    assert_takes_the_timeout { assert_closed(connect.tap { |client| client.get("/") }) }
  end

  def test_no_timeout_runs_while_the_app_works
    serve first_data_timeout: SHORT, body_timeout: SHORT, persistent_timeout: SHORT, write_timeout: SHORT
    client = connect.send_request("GET", route("/stream", gated: true))
    client.read_head
    client.read_chunk
    waiting = connect.send_request("GET", route("/gate", gated: true))

    assert client.silent_for?(2 * SHORT)
    2.times { gate.open }

    assert_equal %w[last opened], [client.read_chunk, waiting.read_response.body]
  end

  def test_a_client_that_stops_reading_is_dropped
    serve write_timeout: SHORT
    client = slow_reader.send_request("GET", route("/whole", size: LARGE)).tap(&:read_head)
    await_no_clients

    assert_operator client.read_to_end(allow_reset: true).bytesize, :<, LARGE
  end

  def test_a_stream_to_a_client_that_stops_reading_is_stopped
    serve write_timeout: SHORT
    slow_reader.send_request("GET", route("/endless"))

    assert await_note("stopped by Oncilla::ClientDisconnected")
  end

  def test_a_client_that_reads_slowly_is_not_dropped
    serve write_timeout: 1
    client = slow_reader.send_request("GET", route("/whole", size: LARGE)).tap(&:read_head)
    # Too slow to drain the kernel's buffer to the point where the socket reports itself writable.
    start = Array.new(25) { client.read(16 * KIB).tap { sleep 0.1 } }.join

    assert_payload LARGE, start + client.read(LARGE - start.bytesize)
  end

  def test_a_refused_client_cannot_keep_sending_for_ever
    serve linger_timeout: SHORT
    client = connect.write("?").tap(&:read_response)

    assert_raises(Errno::EPIPE, Errno::ECONNRESET) { Deadline.new.poll { client.write("more") && false } }
  end

  def test_an_old_connection_ends_with_a_response_that_says_so
    serve connection_age_limit: SHORT
    client = nil
    age = Deadline.measure do
      client = connect
      server.await("connection: close") { client.get("/")["connection"] == "close" }
    end

    assert_operator age, :>, SHORT / 2
    assert_closed client
  end

  def test_an_empty_line_after_each_request_does_not_keep_an_old_connection
    serve connection_age_limit: SHORT
    client = connect
    request = "#{RawClient.request("POST", "/echo", body: "a")}\r\n"
    server.await("connection: close") { client.write(request).read_response["connection"] == "close" }

    assert_closed client
  end

  private

  def await_serving
    super
    @own_sockets = sockets
  end

  def sockets = probe.descriptors.grep(/\Asocket:/)

  def await_no_clients = server.await("the connection to be closed") { (sockets - @own_sockets).empty? }

  def assert_takes_the_timeout(&) = assert_operator(Deadline.measure(&), :>, SHORT * 0.9)

  # Sends a byte every so often. Returns whether the server spoke up in that time.
  def trickle(client, for_at_most:) = Deadline.new(for_at_most).poll { !client.write("a").silent_for?(0.05) }
end
