# frozen_string_literal: true

require "json"

# As much of an Action Cable client as the tests need, on a RawClient.
class WebSocket
  def initialize(client, path)
    @client = client
    @received = "".b
    headers = { "Connection" => "Upgrade", "Upgrade" => "websocket", "Sec-WebSocket-Version" => 13,
                "Sec-WebSocket-Key" => ["a" * 16].pack("m0") }
    client.send_request("GET", path, headers:)
    await("welcome")
  end

  # The frame is short, and its mask is zero.
  def subscribe(channel)
    text = JSON.generate(command: "subscribe", identifier: JSON.generate(channel:))
    @client.write([0x81, 0x80 | text.bytesize, 0, text].pack("CCNa*"))
    await("confirm_subscription")
  end

  # Waits until the text has been in a message.
  def await(text)
    deadline = Deadline.new
    until @received.include?(text)
      @client.socket.wait_readable(deadline.remaining) or raise Minitest::Assertion,
                                                                "no #{text} in #{@received.inspect}"
      @received << @client.socket.readpartial(4096)
    end
    self
  end

  def close = @client.close
end
