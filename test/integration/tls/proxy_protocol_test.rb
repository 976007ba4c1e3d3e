# frozen_string_literal: true

require "test_helper"
require_relative "tls_helpers"

# The PROXY protocol, by hand and behind a real HAProxy.
class ProxyProtocolTest < ServerTest
  include TlsHelpers

  parallelize_me!

  BINDS = [BIND, ServerProcess::LOOPBACK].freeze
  CLIENT = "203.0.113.7"
  HEADER = "PROXY TCP4 #{CLIENT} 192.0.2.1 4000 443\r\n".freeze

  def test_haproxy_names_the_client_in_both_versions_with_and_without_tls
    haproxy = start_haproxy
    %w[v1 v2].each do |version|
      assert_answer 200, CLIENT, connect(haproxy, "unix://#{haproxy.path("http-#{version}")}").get("/peer")
      assert_answer 200, CLIENT, secure("unix://#{haproxy.path("https-#{version}")}").get("/peer")
    end
  end

  def test_a_connection_keeps_its_address_across_a_restart
    serve("proxy_protocol\nworkers 1", binds: BINDS)
    haproxy = start_haproxy
    clients = %w[v1 v2].map { |version| connect(haproxy, "unix://#{haproxy.path("http-#{version}")}") }
    halfway = direct.write(HEADER[0, 15])
    former = clients.map { |client| client.get("/pid").body }.first
    restart("USR2")
    await_collection(former)

    [*clients, halfway.write(HEADER[15..])].each { |client| assert_answer 200, CLIENT, client.get("/peer") }
  end

  def test_a_request_keeps_its_address_when_it_moves_to_another_worker
    serve("proxy_protocol\nworkers 2\nthreads 1", binds: BINDS)
    held, moved = Array.new(3) { direct.write(HEADER) }.group_by { _1.get("/pid").body }.values.max_by(&:size)
    held.send_request("GET", route("/place", gated: true))
    gate.await(1)
    pid, address = moved.get("/place").body.split
    gate.open

    assert_equal CLIENT, address
    refute_equal pid, held.read_response.body.split.first
  end

  def test_a_client_without_a_header_keeps_its_own_address
    [direct, secure].each { |client| assert_answer 200, "127.0.0.1", client.get("/peer") }
  end

  def test_a_malformed_or_second_header_is_refused
    assert_answer 400, "Bad Request: the PROXY header is malformed.\n", direct.write("PROXY TCP4 me you\r\n").get("/")
    assert_equal 400, direct.write(HEADER * 2).get("/peer").status
  end

  def test_a_header_counts_only_when_asked_for
    @server = shared_server(**server_options)

    assert_equal 400, plain.write(HEADER).get("/peer").status
  end

  private

  def server = @server ||= shared_server(**server_options("proxy_protocol", binds: BINDS))

  def direct = connect(server, server.urls.last)

  def start_haproxy
    proxies = server.urls.map { URI(_1) }.product([%w[v1 send-proxy], %w[v2 send-proxy-v2]])
    config = proxies.map { |url, (version, option)| <<~TEXT }.join
      listen #{url.scheme}-#{version}
        bind unix@#{url.scheme}-#{version}
        timeout connect 30s
        timeout client 60s
        timeout server 60s
        tcp-request connection set-src ipv4(#{CLIENT})
        tcp-request connection set-dst ipv4(192.0.2.1)
        server app 127.0.0.1:#{url.port} #{option}
    TEXT
    spawn_server(command: %w[haproxy -db -n 100 -f haproxy.cfg], files: { "haproxy.cfg" => config },
                 env: { "PATH" => "#{ENV.fetch("PATH")}:/usr/sbin" }).tap do |haproxy|
      haproxy.await("its sockets") { Dir[haproxy.path("http*-v?")].size == proxies.size }
    end
  end
end
