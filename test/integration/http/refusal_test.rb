# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Requests that the server answers by itself, because they are malformed or past a limit.
class RefusalTest < ServerTest
  include HttpHelpers

  POST = "POST /echo HTTP/1.1\r\nHost: a\r\n"
  MALFORMED = {
    bare_line_feed: ["#{POST}X: a\n\n", 400, "CRLF"],
    folded_field: ["#{POST}X: a\r\n b\r\n\r\n", 400, "field name"],
    missing_host: ["GET / HTTP/1.1\r\n\r\n", 400, "Host"],
    tls_handshake: ["\x16\x03\x01\x02\x00", 400, "TLS"],
    two_lengths: ["#{POST}Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400, "Content-Length"],
    length_with_chunks: ["#{POST}Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400, "ambiguous"],
    overlong_chunk: ["#{POST}Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n", 400, "chunk"],
    unknown_coding: ["#{POST}Transfer-Encoding: gzip, chunked\r\n\r\n", 501, "coding"],
    http_2_preface: ["PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 505, "HTTP/1.1"]
  }.freeze

  MALFORMED.each do |name, (request, status, cause)|
    define_method(:"test_#{name}_is_refused_with_what_follows_it") do
      assert_refused connect.write(request.b + RawClient.request("GET", route("/say", word: "smuggled"))), status, cause
      assert_serving
      assert_empty notes
    end
  end

  def test_a_request_that_ends_early_is_refused
    ["GET / HT", "#{POST}Content-Length: 5\r\n\r\nab", "#{chunked_head("/echo")}1\r\na\r\n"].each do |start|
      assert_refused connect.write(start).close_write, 400, "ended before it was complete"
    end
  end

  def test_a_bad_request_leaves_the_one_before_it_whole
    client = connect.write("#{RawClient.request("GET", route("/whole", size: LARGE))}?")

    assert_payload LARGE, client.read_response.body
    assert_refused client, 400, "method"
  end

  def test_a_bad_request_leaves_other_connections_alone
    running = hold_thread
    uploading = connect.write("#{POST}Content-Length: 4\r\n\r\nab")
    MALFORMED.each_value { |request, _| connect.write(request).read_to_end }
    gate.open

    assert_answer 200, "opened", running.read_response
    assert_answer 200, "abcd", uploading.write("cd").read_response
  end

  def test_a_refused_head_request_gets_no_body
    client = connect.write("HEAD / HTTP/1.1\r\n\r\n")

    assert_equal 400, client.read_head.status
    assert_closed client
  end

  def test_bytes_from_the_client_cannot_forge_a_log_line
    assert_refused connect.write("GET /\e[2J\n#{tag}: forged"), 400, "target"
    refute_match(/\e|^#{tag}/, server.log)
  end

  def test_the_default_target_limit_is_32_kib
    assert_equal 200, connect.get("/?".ljust(32 * KIB, "a")).status
    assert_refused connect.send_request("GET", "/?".ljust((32 * KIB) + 1, "a")), 414, "target_limit"
  end

  def test_the_default_head_limit_is_128_kib
    room = (128 * KIB) - RawClient.request("GET", "/", headers: { "X" => "" }).bytesize

    assert_equal 200, connect.get("/", headers: { "X" => "a" * room }).status
    assert_refused connect.send_request("GET", "/", headers: { "X" => "a" * (room + 1) }), 431, "head_limit"
  end

  def test_the_default_field_limit_is_512
    assert_equal 200, connect.get("/", headers: { "X" => ["a"] * 511 }).status
    assert_refused connect.send_request("GET", "/", headers: { "X" => ["a"] * 512 }), 431, "field_limit"
  end

  def test_a_body_past_4_gib_is_refused_instead_of_invited
    heads = [0, 1].map { |more| post_head("/", "Content-Length" => (4096 * MIB) + more, "Expect" => "100-continue") }

    assert_equal 100, connect.write(heads.first).read_response.status
    assert_refused connect.write(heads.last), 413, "http_content_length_limit"
  end

  def test_a_flood_of_refusals_gets_few_lines_which_count_the_rest
    serve refusal_log_limit: 2
    server.await("a line that counts others") do
      connect.write("?").tap(&:read_response).close
      server.log.match?(/\d+ warnings before it were left out/)
    end

    assert_operator server.log.scan("Refused a request").size, :>=, 3
  end

  def test_each_limit_can_be_set
    serve target_limit: 64, head_limit: 200, field_limit: 3, http_content_length_limit: 4

    assert_answer 200, "abcd", connect.post("/echo", "abcd")
    assert_refused connect.send_request("GET", "/" * 65), 414, "target_limit"
    assert_refused connect.send_request("GET", "/", headers: { "X" => "a" * 200 }), 431, "head_limit"
    assert_refused connect.send_request("GET", "/", headers: { "X" => %w[a b c] }), 431, "field_limit"
    assert_refused connect.send_request("POST", "/", body: "abcde"), 413, "http_content_length_limit"
    assert_refused connect.write("#{chunked_head("/")}3\r\nabc\r\n2\r\n"), 413, "http_content_length_limit"
  end

  # A close with input unread is a reset, which would destroy the response before this client looks at it.
  def test_a_client_that_sends_everything_before_it_reads_still_gets_the_status
    serve http_content_length_limit: MIB
    excess = "a" * LARGE

    assert_refused connect.write("GET /#{excess}"), 414, "target_limit"
    assert_refused connect.write("#{POST}X: #{excess}"), 431, "head_limit"
    assert_refused connect.send_request("POST", "/", body: excess), 413, "http_content_length_limit"
    assert_refused connect.write(chunked_head("/") + (chunk("a" * MIB) * 24)), 413, "http_content_length_limit"
  end
end
