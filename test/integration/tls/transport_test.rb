# frozen_string_literal: true

require "test_helper"
require_relative "tls_helpers"

# What passes over a TLS connection, and how it ends.
class TlsTransportTest < ServerTest
  include TlsHelpers

  parallelize_me!

  def test_curl_verifies_the_chain_in_both_versions
    assert_match(%r{\Ahttps://127\.0\.0\.1:\d+\z}, server.url)
    [%w[--tlsv1.2 --tls-max 1.2], %w[--tlsv1.3]].each do |version|
      assert_equal "https on #{server.port}", curl(*version, server.url("/scheme"))
    end
  end

  def test_older_versions_are_refused
    assert_match(/alert protocol version/, s_client("-tls1_1", "-cipher", "ALL:@SECLEVEL=0"))
  end

  def test_pipelined_requests_are_answered_in_order
    client = secure.write((1..300).map { |number| RawClient.request("POST", "/echo", body: number.to_s * 40) }.join)

    assert_equal((1..300).map { |number| number.to_s * 40 }, Array.new(300) { client.read_response.body })
  end

  def test_a_large_upload_follows_a_continue
    body = payload(8 * MIB)
    client = secure.send_request("POST", "/fingerprint",
                                 headers: { "Content-Length" => body.bytesize, "Expect" => "100-continue" })

    assert_equal 100, client.read_response.status
    assert_answer 200, fingerprint(body), client.write(body).read_response
  end

  def test_a_slow_reader_gets_a_whole_file_and_keeps_its_connection
    server.write(tag, payload(8 * MIB))
    client = secure(receive_buffer: 16 * KIB).send_request("GET", route("/file", path: server.path(tag)))

    assert_answer 200, "hello", secure.get("/")
    assert_payload 8 * MIB, client.read_response.body
    assert_answer 200, "hello", client.get("/")
  end

  def test_a_body_without_a_length_ends_with_close_notify
    client = secure(receive_buffer: 16 * KIB)

    assert_payload 4 * MIB, client.get(route("/pieces", size: 4 * MIB), version: "1.0").body
  end

  def test_close_notify_from_the_client_closes_the_connection
    client = secure.tap { _1.get("/") }
    client.tls.sysclose

    assert_closed client
  end

  def test_slow_handshakes_and_readers_cost_no_thread_and_time_out
    serve("threads 1\nfirst_data_timeout 2\nwrite_timeout 0.3")
    stalled = Array.new(8) { plain.write("\x16\x03\x01\x02\x00\x01".b) }

    assert_answer 200, "hello", secure.get("/")
    secure(receive_buffer: 4 * KIB).send_request("GET", route("/endless"))

    await_note "stopped by"

    stalled.each { |client| assert_closed client }
  end

  def test_plain_http_is_told_to_use_https
    assert_answer 400, "Bad Request: this is plain HTTP, but the port speaks TLS. Use https://.\n", plain.get("/")
  end

  def test_a_broken_record_is_logged_and_ends_the_connection
    client = secure.tap { _1.get("/") }
    client.socket.write("\x17\x03\x03\x00\x20".b + ("x" * 32))

    assert_raises(OpenSSL::SSL::SSLError) { client.read_to_end }
    server.await_log(/TLS with 127\.0\.0\.1 failed: .*bad record mac/)
  end

  def test_tls_on_a_plain_port_is_named_in_the_log
    serve(binds: [BIND, ServerProcess::LOOPBACK])

    assert_raises(OpenSSL::SSL::SSLError) { secure(server.urls.last).tls }
    server.await_log("this is a TLS handshake, but the port speaks plain HTTP")

    assert_answer 200, "http  80", connect(server, server.urls.last).get("/scheme")
  end

  def test_a_hijacked_socket_holds_back_a_client_that_does_not_read
    client = secure(receive_buffer: 64 * KIB).write("#{RawClient.request("GET", route("/mirror"))}early")

    assert_equal "early", client.read(5)
    sent = fill_up(client, payload(64 * MIB))

    assert_operator sent, :<, 64 * MIB
    assert_payload sent, client.read(sent)
    client.close
    await_note "closed"
  end

  def test_what_an_app_writes_before_it_closes_a_hijacked_socket_arrives
    client = secure(receive_buffer: 16 * KIB).send_request("GET", route("/farewell_by_hand", size: 2 * MIB))
    client.read_head

    assert_payload 2 * MIB, client.read_to_end
  end

  def test_a_stop_ends_idle_and_hijacked_connections_cleanly
    serve("stream_shutdown_grace 0.1\nidle_shutdown_grace 0.1")
    idle = secure.tap { _1.get("/") }
    hijacked = secure.send_request("GET", "/mirror", headers: { "Upgrade" => "chat" }).write("x").tap { _1.read(1) }
    server.signal("TERM")

    [idle, hijacked].each { |client| assert_closed client }
    assert_equal Signal.list["TERM"], server.await_exit.termsig
  end

  private

  # Writes until the server takes no more, and returns how much that was.
  def fill_up(client, bytes)
    sent = 0
    while sent < bytes.bytesize && client.socket.wait_writable(0.3)
      count = client.tls.write_nonblock(bytes.byteslice(sent, 4 * KIB), exception: false)
      sent += count if count.is_a?(Integer)
    end
    sent
  end
end
