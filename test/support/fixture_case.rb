# frozen_string_literal: true

require "digest/md5"
require "securerandom"
require "uri"

require_relative "gate"
require_relative "process_probe"
require_relative "server_test"

# The base of tests that serve an app from test/fixtures. A subclass names the app's file in `fixture`.
class FixtureCase < ServerTest
  KIB = 1024
  MIB = 1024 * KIB

  def after_teardown
    @gate&.close
    super
  end

  private

  # The test's own server once it has called `serve`, and otherwise one that is shared.
  def server = @server ||= shared_server(**server_options(settings))

  # Starts a server for this test alone, with settings on top of the class's. `prelude` runs before the app loads.
  def serve(prelude: nil, launch: {}, **own_settings)
    @server = start_server(**server_options(settings.merge(own_settings), prelude), **launch)
  end

  def settings = {}

  def server_options(values, prelude = nil)
    {
      rackup: "#{prelude}\n#{require_fixture}\nrun APP\n",
      config: values.compact.map { |name, value| "#{name} #{value.inspect}\n" }.join,
      files: { "spool/.keep" => "" }
    }
  end

  def require_fixture = "require #{File.join(PROJECT_ROOT, "test/fixtures", fixture).dump}"

  def gate = @gate ||= Gate.new

  def probe = ProcessProbe.new(server.pid)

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
