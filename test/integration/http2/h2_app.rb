# frozen_string_literal: true

require_relative "../edge/edge_app"

# EdgeApp, with the kinds of response that HTTP/2 frames in another way.
class H2App < EdgeApp
  def dump
    text(JSON.generate(env.select { |_, value| value.is_a?(String) }.merge("hijack" => env.key?("rack.hijack"))))
  end

  def pid = text(Process.pid.to_s)

  def noted
    note "running"
    held
  end

  def bytes = [200, {}, [payload(number("size"))]]

  def short = [200, { "content-length" => "10" }, streamed { |out| out << "short" }]

  def chunked = [200, { "Transfer-Encoding" => "chunked", "Keep-Alive" => "1" }, ["2\r", "\nab\r\n1\r\nc\r\n0\r\n\r\n"]]

  def partial = [200, { "rack.hijack" => ->(stream) { (stream << "taken").close } }, []]

  def hinted
    env["rack.early_hints"].call("link" => "</a.css>; rel=preload")
    hello
  end

  def events
    [200, { "content-type" => "text/event-stream" }, lambda { |stream|
      (stream << "data: 1\n\n").on_close do
        note "closed"
      end
    }]
  end

  def raw
    env["puma.socket"].write("HTTP/1.1 200 OK\r\ncontent-length: 3\r\nconnection: close\r\n\r\nraw")
    [-1, {}, []]
  end
end
