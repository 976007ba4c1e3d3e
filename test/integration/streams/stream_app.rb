# frozen_string_literal: true

require "connection_pool"

require_relative "../../fixtures/fixture_app"

# Responses that last. Each writes "first", waits at the gate, and writes "last", unless it says otherwise.
class StreamApp < FixtureApp
  POOL = ConnectionPool.new(size: 2, timeout: 0.05) { Object.new }
  LOCK = Mutex.new
  SUBSCRIBERS = [] # rubocop:disable Style/MutableConstant

  def up = hello

  def pid = text(Process.pid.to_s)

  def events = [200, headers, two_pieces]

  def called = [200, headers, ->(stream) { two_pieces.each { stream << _1 }.then { stream.close } }]

  def poll = wait_at_gate.then { hello }

  def marked = env["puma.mark_as_io_bound"].call.then { poll }

  def download = [200, { "content-length" => (1 << 40).to_s }, streamed { |out| write_for_ever(out) }]

  def whose = [200, headers, streamed { |out| (out << Process.pid.to_s) && sleep }]

  def ticks = [200, headers, streamed { |out| loop { (out << "data: tick\n\n") && sleep(0.05) } }]

  def halves = [200, headers, streamed { |out| (out << "data: fir") && wait_at_gate && (out << "st\n\n") && sleep }]

  # Notes what it knows of its client once it is past the gate, and how its next write goes.
  def silent
    body = streamed do |out|
      (out << "data: first\n\n") && wait_at_gate
      note "closed: #{env["puma.connection_closed?"].call}"
      out << "data: last\n\n"
    rescue IOError => e
      note "raised #{e.class}"
    end
    [200, headers, body]
  end

  def pooled = POOL.with { hello }

  def holding = [200, headers, streamed { |out| POOL.with { two_pieces.each { out << _1 } } }]

  # Uses the pool only after it has left the ceiling.
  def borrowing
    use = -> { POOL.with { sleep 0.1 } }
    [200, headers, streamed { |out| two_pieces.each { |piece| use.call if (out << piece) && piece == "last" } }]
  end

  def locking
    body = streamed do |out|
      LOCK.synchronize { (out << "first") && wait_at_gate && POOL.with { out << "last" } }
    end
    [200, headers, body]
  end

  def locked = note("waits").then { LOCK.synchronize { hello } }

  def subscribe
    [200, headers, ->(stream) { SUBSCRIBERS << stream.on_close { note "closed: #{SUBSCRIBERS.delete(_1).closed?}" } }]
  end

  # Answers with the number of subscribers that were too far behind.
  def broadcast
    message = "x" * number("size")
    text(SUBSCRIBERS.count { _1.write_nonblock(message, exception: false) == :wait_writable }.to_s)
  end

  def upgrade
    SUBSCRIBERS << socket = env["rack.hijack"].call
    socket.write("HTTP/1.1 101 Switching Protocols\r\n\r\n")
    Thread.new { socket.read && socket.close }
    [-1, {}, []]
  end

  private

  def headers = { "content-type" => params.fetch("type", "text/event-stream"), **params.slice("content-encoding") }
end

APP = StreamApp
