# frozen_string_literal: true

require "json"
require "pathname"
require "rack"
require "stringio"
require "tempfile"

require_relative "../../fixtures/fixture_app"
require_relative "responses"

# The plain Rack app of the parity tests. A path that it does not know shows the env.
class RackApp < FixtureApp
  # These name the server, or hold a time.
  OWN_VALUES = %w[SERVER_SOFTWARE puma.request_body_wait].freeze
  # Rack 3.1 added rack.protocol, which Puma lacks.
  ADDITIONS = /\A(oncilla\.|rack\.protocol\z)/
  INPUT_CALLS = [[:size], [:pos], [:eof?], [:gets], [:read, 2], [:read, 0], [:pos], [:read], [:read], [:read, 1],
                 [:gets], [:eof?], [:seek, 0], [:read, 3], [:external_encoding], [:closed?]].freeze

  def self.call(env)
    action = env["PATH_INFO"][%r{\A/(\w+)}, 1]
    new(env).public_send(action && public_method_defined?(action) ? action : :show_env)
  end

  def show_env
    seen = env.reject { |key, _| key.match?(ADDITIONS) }.to_h { |key, value| [key, describe(key, value)] }
    json(seen.merge("input" => fingerprint.last.first))
  end

  def use_input = json(INPUT_CALLS.each_with_index.to_h { |call, at| ["#{at} #{call.join(" ")}", try(input, *call)] })

  def use_extensions
    socket = env["puma.socket"]
    json(closed: env["puma.connection_closed?"]&.call, peer: socket.peeraddr.last, io: socket.to_io.is_a?(BasicSocket),
         threads: env["puma.config"].options[:max_threads], errors: try(env["rack.errors"], :write, ""),
         stats: Puma.stats_hash[:max_threads], server: Puma::Server.current&.max_threads,
         blocking: Fiber.current.blocking?)
  end

  # Answers with one of RESPONSES, and logs what the server then does with it.
  def respond
    @events = []
    env["rack.response_finished"] << ->(*) { note JSON.generate(@events) }
    env["rack.after_reply"] << -> { @events << "after_reply" }
    instance_exec(&RESPONSES.fetch(params["response"]))
  end

  def held
    wait_at_gate
    text("done")
  end

  def stream = [200, { "content-type" => params.fetch("type") }, two_pieces]

  def upgrade = [101, { "upgrade" => "websocket" }, ->(socket) { Thread.new { socket.read } }]

  def variable = text(ENV.fetch("NOTE", "unset"))

  private

  attr_reader :events

  def json(value) = [200, { "content-type" => "application/json" }, [JSON.generate(value)]]

  def describe(key, value)
    return "present" if OWN_VALUES.include?(key)

    case value
    when String then "#{value.b.inspect}#{" binary" if !value.ascii_only? && value.encoding == Encoding::BINARY}"
    when Array, true, false, nil then value.inspect
    else value.respond_to?(:call) ? "callable" : "object"
    end
  end

  def try(object, ...)
    result = object.public_send(...)
    result.is_a?(String) ? "#{result.inspect} #{result.encoding unless result.empty?}" : result.inspect
  rescue StandardError => e
    e.class.name
  end

  def ok(body, headers = {}) = [200, headers, body]

  def length(bytes) = { "content-length" => bytes.to_s }

  # A body with just these methods, and a `close` that is logged.
  def body(**methods)
    log = events
    closer = methods.delete(:close)
    Object.new.tap do |object|
      methods.each { |name, code| object.define_singleton_method(name) { |*args, &block| code.call(*args, *block) } }
      object.define_singleton_method(:close) { log.push("close").then { closer&.call } }
    end
  end

  def pieces(*parts, **methods) = body(each: ->(out) { parts.each(&out) }, **methods)

  def file(size) = "file-#{object_id}".tap { |path| File.binwrite(path, payload(size)) }

  # Numbered lines, so that a wrong offset shows.
  def payload(size)
    (+"").tap { |text| text << "#{text.size}\n".rjust(size > 100 ? 1000 : 10, ".") while text.size < size }
  end

  def at_path(path, **methods) = body(to_path: -> { path }, each: ->(out) { out.call(File.binread(path)) }, **methods)

  def opened(size, at: 0) = File.new(file(size), "rb").tap { |io| io.seek(at) }

  def tempfile(size) = Tempfile.new(binmode: true).tap { |io| io.write(payload(size)) }

  def failing(*parts) = body(each: ->(out) { parts.each(&out).then { raise "failed" } })

  def write_and_close(io, bytes = "raw") = io.write(bytes).then { io.close }

  def after_reply(&callback) = env["rack.after_reply"] << callback

  def when_finished(&callback) = env["rack.response_finished"] << callback
end
