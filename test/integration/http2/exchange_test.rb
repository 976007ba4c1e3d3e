# frozen_string_literal: true

require "test_helper"
require_relative "h2_helpers"

# Requests and responses on streams.
class H2ExchangeTest < ServerTest
  include H2Helpers

  parallelize_me!

  def test_the_env_is_that_of_http1_but_for_the_protocol_and_hijacking
    client = h2
    id = client.start("/dump?a=1", verb: "POST", open: true,
                                   fields: [%w[cookie a=1], %w[cookie b=2], %w[host LOCALHOST]])
    env = JSON.parse(client.send_frame(:data, id, "body", H2Client::END_STREAM).answer(id).body)

    assert_equal ["HTTP/2", "localhost", "a=1; b=2", "4", "a=1", false],
                 env.values_at("SERVER_PROTOCOL", "HTTP_HOST", "HTTP_COOKIE", "CONTENT_LENGTH", "QUERY_STRING",
                               "hijack")
  end

  def test_it_is_off_by_default
    serve(http2: nil)

    assert_match %r{\AHTTP/1.1 505}, h2.read_to_end
  end

  def test_each_kind_of_body_ends_as_it_should
    client = h2

    { "/chunked" => [200, "abc", :complete], "/partial" => [200, "taken", :complete],
      "/pieces" => [200, "firstlast", :complete], "/empty?status=204" => [204, "", :complete],
      "/short" => [200, "short", :internal], "/broken_off" => [200, PAGE, :internal] }.each do |path, expected|
      assert_equal expected, outcome(client.get(path)), path
    end
    assert_equal [200, "", :complete], outcome(client.get("/page", verb: "HEAD"))
  end

  def test_interim_responses_come_first
    client = h2
    id = client.start("/hinted", verb: "POST", open: true, fields: { "expect" => "100-continue" })
    client.answer(id, &:status)

    assert_equal [100, 103, 200], client.send_frame(:data, id, "", H2Client::END_STREAM).answer(id).statuses
  end

  def test_a_refusal_ends_only_its_stream
    serve(http_content_length_limit: 10, target_limit: 100, field_limit: 20)
    client = h2
    refused = [["/", { fields: { "host" => "other.test" } }], ["/#{"a" * 200}", {}], ["/", { fields: [%w[a b]] * 30 }],
               ["/", { verb: "POST", open: true, fields: { "content-length" => "11" } }]]
    statuses = refused.map { |path, options| client.get(path, **options).status }
    id = client.start("/", verb: "POST", open: true)

    assert_equal [400, 414, 431, 413], statuses
    assert_equal 413, client.send_frame(:data, id, "a" * 11).answer(id).status
    assert_equal [id, "\0" * 4], client.await(:reset).to_a.last(2)
    assert_equal "hello", client.get("/").body
  end

  # Newer versions of nghttp2 end the connection, and older ones the stream.
  def test_no_field_can_start_another_line
    [["/ HTTP/1.1\r\nx: y", {}], ["/", { "a" => "b\r\nx: y" }], ["/", { "x: y\r\na" => "b" }],
     ["/", { "transfer-encoding" => "chunked" }]].each do |path, fields|
      client = h2
      answer = client.answer(client.start(path, fields:)) { _1.ending || client.goaways.any? }

      assert_equal [nil, :protocol], [answer.status, answer.ending || client.goaways.last.last]
    end
  end

  def test_a_body_waits_for_its_window_and_holds_up_no_other
    client = h2(window: 10)
    id = client.start("/bytes?size=300000")

    assert_equal "hello", client.get("/").body
    assert_equal 10, client.answer(id) { !_1.body.empty? }.body.size
    assert_equal Random.new(1).bytes(300_000), client.send_frame(:window, id, [MIB].pack("N")).answer(id).body
  end

  def test_the_cache_and_compression_apply
    serve(response_cache: true, compress: true)
    path = publish("a.css", PAGE)
    client = h2

    assert_equal [PAGE] * 2, Array.new(2) {
      Zlib.gunzip(client.get(path, fields: { "accept-encoding" => "gzip" }).body)
    }
    assert_equal 1, calls(path)
    assert_equal [206, PAGE[3..9], :complete], outcome(client.get(path, fields: { "range" => "bytes=3-9" }))
  end

  def test_an_event_stream_has_heartbeats_and_learns_of_a_reset
    serve(stream_heartbeat: 0.05)
    client = h2
    id = client.start(route("/events"))

    assert_match(/\Adata: 1\n\n:\n\n/, client.answer(id) { _1.body.size > 9 }.body)
    client.reset(id)
    server.await_log(/: closed/)
  end

  def test_a_full_hijack_fails_unless_its_path_is_left_to_http1
    assert_equal 500, h2.get("/raw").status
    server.await_log(/cannot be hijacked. List its path in `http1_only`/)
    serve("http1_only '/raw'")

    assert_equal :http1, h2.get("/raw/1").ending
  end

  def test_timeouts_and_the_access_log_apply
    serve(request_timeout: 0.2, body_timeout: 0.2, access_log: "stdout")
    client = h2

    assert_equal [504, 408],
                 [client.get(route("/held", gated: true)).status, client.get("/", verb: "POST", open: true).status]
    server.await_log(%r{"POST / HTTP/2.0" 408})
  end
end
