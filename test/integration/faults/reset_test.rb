# frozen_string_literal: true

require "test_helper"
require_relative "../tls/tls_helpers"

# A client resets its connection at each stage of a request. The one app thread must be free again every time.
class ResetTest < ServerTest
  include TlsHelpers

  parallelize_me!

  LARGE = 12 * MIB
  UPLOAD = "POST /echo HTTP/1.1\r\nHost: a\r\n"
  UNFINISHED = { "silent" => "", "request line" => "GET / HT", "headers" => UPLOAD,
                 "large head" => "#{UPLOAD}Cookie: #{"a" * 50_000}",
                 "body" => "#{UPLOAD}Content-Length: 9\r\n\r\nab",
                 "spooled body" => "#{UPLOAD}Content-Length: #{LARGE}\r\n\r\n#{"a" * 2 * MIB}",
                 "chunk size" => "#{UPLOAD}Transfer-Encoding: chunked\r\n\r\n1",
                 "trailer" => "#{UPLOAD}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nA: b" }.freeze

  def test_a_reset_at_any_stage_leaves_nothing_behind
    serve "threads 1", binds: [ServerProcess::LOOPBACK]
    reset_at_every_stage
  end

  def test_the_same_holds_over_tls
    serve "threads 1"
    @secure = true
    reset_at_every_stage
    reset_when("handshake") { plain.write("\x16\x03\x01\x02\x00\x01") }
  end

  private

  def client = @secure ? secure(receive_buffer: 16 * KIB).tap(&:tls) : connect(receive_buffer: 16 * KIB)

  def reset_at_every_stage
    @descriptors = probe.descriptors.size
    UNFINISHED.each { |stage, bytes| reset_when(stage) { client.write(bytes).tap { await_io_thread } } }
    reset_when("continue") { answered("#{UPLOAD}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n") }
    reset_when("refusal") { answered("?") }
    reset_with_the_app
    reset_in_responses

    assert_equal ["stopped by Oncilla::ClientDisconnected", "closed"], notes
    refute_match(/^Error/, server.log)
  end

  def reset_with_the_app
    running = client.send_request("GET", route("/gate", gated: true)).tap { gate.await }
    client.send_request("GET", route("/say", word: "started")).tap { await_io_thread }.reset
    running.reset
    await_io_thread
    gate.open

    assert_nothing_left "queue and app"
  end

  def reset_in_responses
    server.write("download", payload(LARGE))
    { "idle" => "/", "buffered response" => route("/whole", size: LARGE), "stream" => route("/endless"),
      "file" => route("/file", path: server.path("download")) }.each do |stage, target|
      reset_when(stage) { answered(RawClient.request("GET", target)) }
      reset_when("pipeline") { answered(RawClient.request("GET", target) * 3) } unless stage == "stream"
    end
    reset_when("hijack") { client.send_request("GET", route("/mirror")).write("x").tap { |own| own.read(1) } }
    await_note "closed"
  end

  def answered(bytes) = client.write(bytes).tap(&:read_head)

  # It refuses a bad request by itself, but may do so first among the events of one turn.
  def await_io_thread = 2.times { answered("?").close }

  def reset_when(stage)
    yield.reset

    assert_nothing_left stage
  end

  def assert_nothing_left(stage)
    assert_answer(200, "hello", client.then { |own| own.get("/").tap { own.close } })
    server.await("the descriptors of a reset at \"#{stage}\" to close") { probe.descriptors.size <= @descriptors }
  end
end
