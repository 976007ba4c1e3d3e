# frozen_string_literal: true

require "test_helper"
require_relative "h2_helpers"

# Real clients, over TLS.
class H2ClientsTest < ServerTest
  include H2Helpers

  parallelize_me!

  def test_curl_chooses_by_alpn_and_gets_no_connection_headers
    assert_match %r{\AHTTP/2 200 \r\ndate: .*\r\n\r\nabc\z}, curl("-i", server.url("/chunked"))
    assert_match %r{\AHTTP/1.1 200}, curl("-i", "--http1.1", server.url("/"))
  end

  def test_a_large_upload_and_a_large_file_arrive_whole
    bytes = Random.new(2).bytes(20 * MIB)
    path = publish("a.bin", bytes)
    curl("-o", "#{tag}.bin", server.url(path))

    assert_equal "#{bytes.size} #{Digest::MD5.hexdigest(bytes)}",
                 curl("--data-binary", "@#{tag}.bin", server.url("/fingerprint"))
  end

  def test_haproxy_speaks_it_to_a_server_that_restarts
    serve(workers: 2)
    haproxy = start_haproxy
    held, other = Array.new(2) { connect(haproxy, "unix://#{haproxy.path("front")}") }
    held.send_request("GET", route("/pieces", gated: true))
    gate.await
    expecting(/Worker \d \(pid \d+\) booted/) { server.signal("USR1") }

    assert_equal "HTTP/2", other.get("/dump").json["SERVER_PROTOCOL"]
    gate.open

    assert_equal "firstlast", held.read_response.body
  end

  def test_nghttp_reads_through_small_windows
    assert_equal Random.new(1).bytes(MIB),
                 run_tool("sh", "-c", "nghttp -w 10 -W 12 '#{server.url("/bytes?size=#{MIB}")}' 2>&-").b
  end

  def test_h2load_has_every_request_answered
    assert_match(/3000 succeeded/, run_tool("h2load", "-n", "3000", "-c", "4", "-m", "100", server.url("/pieces")))
  end

  private

  def launch_options = { binds: [BIND], files: FILES }

  def start_haproxy
    haproxy = spawn_server(command: %w[haproxy -db -n 100 -f haproxy.cfg], files: { "haproxy.cfg" => <<~TEXT },
      listen app
        mode http
        bind unix@front
        timeout connect 30s
        timeout client 60s
        timeout server 60s
        server app 127.0.0.1:#{server.port} ssl verify none alpn h2
    TEXT
                           env: { "PATH" => "#{ENV.fetch("PATH")}:/usr/sbin" })
    haproxy.await("its socket") { File.exist?(haproxy.path("front")) }
    haproxy
  end
end
