# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

# trusted_proxies, and the limits for each client. Every address of 127/8 is this machine's.
class EdgeClientsTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  CLAIMS = { "X-Forwarded-For" => "192.0.2.1", "X_Forwarded_Host" => "a.test", "X-Forwarded-Proto" => "https",
             "Forwarded" => "for=192.0.2.1", "Client-IP" => "192.0.2.1", "CF-Connecting-IP" => "192.0.2.9" }.freeze
  PROXY_LINE = "PROXY TCP4 192.0.2.1 127.0.0.1 1 2\r\n"

  def test_only_a_trusted_peers_headers_count
    serve("set_remote_address header: 'CF-Connecting-IP'", trusted_proxies: "127.0.0.2/31")
    proxy, stranger = %w[127.0.0.3 127.0.0.4].map { from(_1).get("/seen", headers: CLAIMS).json }

    assert_equal %w[https 192.0.2.9 a.test], proxy.values_at("rack.url_scheme", "REMOTE_ADDR", "HTTP_X_FORWARDED_HOST")
    assert_equal({ "HTTP_HOST" => "localhost", "REMOTE_ADDR" => "127.0.0.4", "rack.url_scheme" => "http" },
                 stranger.except("oncilla.queue_time"))
  end

  def test_a_required_proxy_header_must_come_and_from_a_trusted_peer
    serve(proxy_protocol: :required, trusted_proxies: "127.0.0.2", metrics: ServerProcess::LOOPBACK)

    assert_equal "192.0.2.1", from("127.0.0.2").write(PROXY_LINE).get("/seen").json["REMOTE_ADDR"]
    assert_includes from("127.0.0.2").get("/").body, "requires a PROXY header"
    assert_includes from("127.0.0.3").write(PROXY_LINE).get("/").body, "from outside trusted_proxies"
    assert_equal 200, check("/livez").status
  end

  def test_the_limit_holds_on_all_workers_together_and_spares_others
    serve(client_connection_limit: 12, workers: 2, metrics: ServerProcess::LOOPBACK)
    held = Array.new(20) { served("127.0.0.2") }.compact

    assert_equal 12, held.size
    assert served("127.0.0.3")
    assert_metrics "clients_refused_total" => 8
    held.first.close

    assert server.await("room for another") { served("127.0.0.2") }
  end

  def test_a_worker_that_is_killed_takes_its_counts_along
    serve(client_connection_limit: 1, workers: 1, silence_single_worker_warning: true)
    served("127.0.0.2")
    expecting("booted in") { Process.kill("KILL", worker(0)) }

    assert served("127.0.0.2")
  end

  def test_a_websocket_counts_until_it_closes
    serve(client_connection_limit: 1)
    socket = from("127.0.0.2").tap { _1.get("/upgrade", headers: { "Upgrade" => "websocket" }) }

    refute served("127.0.0.2")
    socket.close

    assert server.await("room for another") { served("127.0.0.2") }
  end

  def test_behind_a_proxy_each_client_counts_by_its_requests_and_ipv6_by_its_network
    serve(client_connection_limit: 1, trusted_proxies: :private)
    behind = ->(address) { { headers: { "X-Forwarded-For" => "198.51.100.7, #{address}, 10.0.0.1" } } }
    held = connect.send_request("GET", route("/held", gated: true), **behind.call("2001:db8::1")).tap { gate.await }
    statuses = %w[2001:db8::2 2001:db8:0:1::1 192.0.2.1].map { connect.get("/", **behind.call(_1)).status }
    gate.open
    held.read_response

    assert_equal [429, 200, 200, 200], [*statuses, connect.get("/", **behind.call("2001:db8::2")).status]
  end

  def test_with_proxy_headers_the_named_client_counts
    serve(client_connection_limit: 1, proxy_protocol: true)
    answers = [PROXY_LINE, PROXY_LINE.sub("2.1", "2.2"), PROXY_LINE].map { served("127.0.0.2", _1) }

    assert_equal [false, false, true], answers.map(&:nil?)
  end

  def test_a_body_that_trickles_is_refused
    serve(min_data_rate: 1000, body_timeout: 1)
    client = connect.write(RawClient.request("POST", "/", headers: { "Content-Length" => 100_000 }))
    client.write("a") while client.silent_for?(0.1)

    assert_includes client.read_response.body, "min_data_rate"
  end

  def test_a_reader_below_the_rate_is_cut_off
    serve(min_data_rate: "1GiB", write_timeout: 1)
    client = connect.send_request("GET", route("/unique", size: 60_000_000))

    assert_raises(Errno::ECONNRESET) { 3000.times { client.read(64 * KIB) && sleep(0.01) } }
  end

  def test_queue_time_can_start_at_a_trusted_proxy
    serve(request_start_header: true, trusted_proxies: "127.0.0.2", queue_timeout: 100)
    milliseconds = ->(time) { (time * 1000).to_i }

    [milliseconds, ->(time) { format("t=%.3f", time) }, ->(time) { "t=#{(time * 1e6).to_i}" }].each do |form|
      assert_includes 29..60, from("127.0.0.2").get("/seen", **stamp(30, form)).json["oncilla.queue_time"]
    end
    assert_equal([503, 200], %w[127.0.0.2 127.0.0.3].map { from(_1).get("/", **stamp(200, milliseconds)).status })
  end

  private

  def stamp(ago, form) = { headers: { "X-Request-Start" => form.call(Time.now.to_f - ago) } }

  def from(address) = connect(source: address)

  # The client, if it got an answer. A refused one may see a reset.
  def served(address, preamble = "")
    from(address).then { |client| client if client.write(preamble).get("/").status == 200 }
  rescue Errno::ECONNRESET, Errno::EPIPE
    nil
  end
end
