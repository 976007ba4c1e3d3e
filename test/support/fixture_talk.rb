# frozen_string_literal: true

require "digest/md5"
require "securerandom"
require "uri"

require_relative "gate"

# The test's side of FixtureApp: gates that hold a request, notes in the log, and payloads.
module FixtureTalk
  private

  def gate = @gate ||= Gate.new

  # Tells this test's notes from others in a shared log.
  def tag = @tag ||= SecureRandom.hex(4)

  # A target that carries this test's tag and, if `gated`, the way to its gate.
  def route(path, gated: false, **params)
    "#{path}?#{URI.encode_www_form({ tag:, gate: (gate.path if gated), **params }.compact)}"
  end

  # What the app has noted for this test, in order.
  def notes = server.stdout.scan(/^#{tag}: (.*)$/).flatten

  def await_note(text, **options) = server.await_log("#{tag}: #{text}", **options)

  # The same bytes as FixtureApp#payload.
  def payload(size) = Random.new(1).bytes(size)

  def fingerprint(bytes) = "#{bytes.bytesize} #{Digest::MD5.hexdigest(bytes)}"

  def assert_payload(size, bytes) = assert_equal(fingerprint(payload(size)), fingerprint(bytes))

  def assert_answer(status, body, response)
    assert_equal [status, body.b], [response.status, response.body], -> { server.report }
  end

  def assert_serving = assert_answer(200, "hello", connect.get("/"))
end
