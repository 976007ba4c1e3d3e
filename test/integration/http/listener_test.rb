# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# One server on TCP over IPv4 and IPv6 and on a Unix socket, with a raw client and with curl.
class ListenerTest < ServerTest
  include HttpHelpers

  BINDS = { ipv4: "tcp://127.0.0.1:0", ipv6: "tcp://[::1]:0", unix: "unix://app.sock" }.freeze
  PEERS = { ipv4: "127.0.0.1", ipv6: "::1", unix: "127.0.0.1" }.freeze

  BINDS.each_key do |kind|
    define_method(:"test_#{kind}_carries_requests_and_names_the_peer") do
      client = connect(server, address(kind))

      assert_answer 200, PEERS.fetch(kind), client.get("/peer")
      assert_payload LARGE, client.post("/echo", payload(LARGE)).body
      assert_answer 200, "hello", client.send_request("GET", "/").close_write.read_response
      assert_closed client
    end

    define_method(:"test_#{kind}_delivers_a_refusal_to_a_client_that_is_still_sending") do
      assert_refused connect(server, address(kind)).write("?" * LARGE), 400, "method"
    end

    define_method(:"test_curl_uploads_and_downloads_over_#{kind}") do
      server.write(tag, payload(3 * MIB))

      assert_payload 3 * MIB, curl(kind, route("/file", path: server.path(tag)))
      assert_payload 3 * MIB, curl(kind, route("/pieces", size: 3 * MIB))
      assert_payload 3 * MIB, curl(kind, "/echo", "--data-binary", "@#{server.path(tag)}")
      assert_payload 3 * MIB, curl(kind, "/echo", "--upload-file", "-", stdin_data: payload(3 * MIB))
    end
  end

  def test_curl_reuses_its_connection
    assert_equal "hello1firstlast0", curl(:ipv4, "/stream", "--write-out", "%{num_connects}", server.url("/")) # rubocop:disable Style/FormatStringToken
  end

  def test_curl_offering_http_2_is_answered_in_http_1
    assert_equal "hello", curl(:ipv4, "/", "--http2")
  end

  private

  def launch_options = { binds: BINDS.values }

  def address(kind) = kind == :unix ? "unix://#{server.path("app.sock")}" : server.urls.fetch(BINDS.keys.index(kind))

  def curl(kind, target, *arguments, **options)
    place = kind == :unix ? ["--unix-socket", server.path("app.sock"), "http://a#{target}"] : [address(kind) + target]
    output, errors, status = Curl.run("--fail", "--expect100-timeout", "60", *arguments, *place,
                                      binmode: true, **options)

    assert_predicate status, :success?, errors
    output
  end
end
