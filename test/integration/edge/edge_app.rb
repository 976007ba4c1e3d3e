# frozen_string_literal: true

require "json"
require "rack/files"
require_relative "../../fixtures/fixture_app"

# An app whose responses each request describes, in its query: `h` is headers as JSON.
class EdgeApp < FixtureApp
  PAGE = "<p>A line of a page.</p>\n" * 400
  CALLS = Hash.new(0)
  FILES = Rack::Files.new("public", "cache-control" => "public, max-age=3600")

  def self.call(env)
    CALLS[env["REQUEST_URI"]] += 1
    env["PATH_INFO"].include?(".") ? FILES.call(env) : super
  end

  def calls = text(CALLS[params.fetch("of")].to_s)

  def page = answer([PAGE[0, Integer(params.fetch("size", PAGE.size))]])

  # No two are the same.
  def unique
    wait_at_gate
    answer(["#{Process.pid}-#{Random.rand(1 << 60)}#{"." * params["size"].to_i}"])
  end

  def pieces = answer(two_pieces)

  def broken_off = answer(streamed { |out| (out << PAGE) && raise("half way") })

  # As code that streams usually does, it takes the client's leaving for its end.
  def forgiving
    answer(streamed do |out|
      loop { (out << "piece") && sleep(0.01) }
    rescue IOError
      env["rack.after_reply"] << -> { note "ended" }
    end)
  end

  # The first bytes of a file, whatever the client asks for.
  def preview = FILES.call(env.merge("PATH_INFO" => params.fetch("of"), "HTTP_RANGE" => "bytes=0-2"))

  def file = answer(Struct.new(:to_path) { def each = yield(File.binread(to_path)) }.new(params.fetch("path")))

  def empty = answer([])

  def seen = text(JSON.generate(env.select { |key, _| key.match?(/\AHTTP_|REMOTE_ADDR|url_scheme|queue_time/) }))

  def held = text(wait_at_gate.to_s)

  def endless = [200, {}, streamed { |out| write_for_ever(out) }]

  def upgrade
    socket = env["rack.hijack"].call
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
    Thread.new { socket.read.then { socket.close } }
    [-1, {}, []]
  end

  private

  def answer(body)
    [Integer(params.fetch("status", 200)), { "content-type" => "text/html", **JSON.parse(params.fetch("h", "{}")) },
     body]
  end
end

APP = EdgeApp
