# frozen_string_literal: true

require "json"
require "test_helper"
require "support/rails_example"
require_relative "tls_helpers"

# Action Cable over wss, in the Rails example.
class TlsRailsTest < ServerTest
  include TlsHelpers

  UPGRADE = { "Connection" => "Upgrade", "Upgrade" => "websocket", "Origin" => "https://localhost",
              "Sec-WebSocket-Version" => 13, "Sec-WebSocket-Key" => ["0123456789abcdef"].pack("m0") }.freeze
  CHANNEL = { channel: "NotesChannel" }.to_json

  def test_a_client_subscribes
    bind = "ssl://127.0.0.1:0?#{URI.encode_www_form(cert_pem: FILES["cert.pem"], key_pem: FILES["key.pem"])}"
    @server = start_server(**RailsExample.oncilla, binds: [bind])
    client = secure

    assert_equal 101, client.get("/cable", headers: UPGRADE).status
    assert_equal "welcome", next_type(client)
    message = { command: "subscribe", identifier: CHANNEL }.to_json
    client.write([0x81, 0x80 | message.bytesize, 0, message].pack("CCNa*"))

    assert_equal "confirm_subscription", next_type(client)
    refute_match(/PRIVATE/, server.log + procfs("#{server.pid}/cmdline"))
  end

  private

  def next_type(client)
    type = JSON.parse(client.read(client.read(2).getbyte(1)))["type"]
    type == "ping" ? next_type(client) : type
  end
end
