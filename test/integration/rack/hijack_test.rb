# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# Apps that take the connection over. Each reads four bytes, sends them back in upper case and closes.
class RackHijackTest < ServerTest
  include RackHelpers

  def test_a_full_hijack_has_the_socket_to_itself
    client = connect.send_request("GET", "/hijack")

    assert_equal "taken true\n", client.read_until("\n")
    assert_equal "PING", client.write("ping").read_to_end
  end

  def test_bytes_that_came_with_the_request_stay_readable
    assert_equal "taken true\nPING",
                 connect.write("#{RawClient.request("POST", "/hijack", body: "body")}ping").read_to_end
  end

  def test_a_lot_of_bytes_that_came_with_the_request_stay_readable
    client = connect.write(RawClient.request("GET", route("/hijack", count: 50_000)) + ("a" * 50_000))

    assert_equal fingerprint("taken true\n#{"A" * 50_000}"), fingerprint(client.read_to_end)
  end

  def test_a_drain_closes_upgraded_sockets_cleanly_after_the_grace
    serve stream_shutdown_grace: 0.3, raise_exception_on_sigterm: false
    client = connect.send_request("GET", route("/hijack_for_later", lint: "never"), headers: { "Upgrade" => "chat" })
    client.read_until("\n")
    waited = Deadline.measure do
      server.signal("TERM")

      assert_closed client
    end

    assert_operator waited, :>=, 0.3
    assert_predicate server.await_exit, :success?
  end

  def test_a_hijack_follows_all_of_the_response_before_it
    client = connect(receive_buffer: 16 * KIB)
    client.write("#{RawClient.request("GET", route("/temporary_file", size: 8 * MIB))}" \
                 "#{RawClient.request("GET", "/hijack")}ping")

    assert_payload 8 * MIB, client.read_response.body
    assert_equal "taken true\nPING", client.read_to_end
  end

  def test_a_hijacked_socket_is_an_io_that_outlives_its_request_and_the_timeouts
    serve threads: 1, first_data_timeout: 0.3, persistent_timeout: 0.1, write_timeout: 0.1
    client = connect.send_request("GET", route("/hijack_for_later", gated: true, lint: "never"))
    gate.await

    assert_serving
    assert client.write("ping").silent_for?(0.5)
    gate.open

    assert_equal "true\nPING", client.read_to_end
  end

  def test_a_partial_hijack_starts_after_the_head
    [{}, { no_body: true, lint: "never" }].each do |params|
      client = connect.send_request("GET", route("/partial_hijack", **params))
      head = client.read_head

      assert_equal [200, %w[x-kept]], [head.status, head.fields.map(&:first) - %w[date connection]]
      assert_equal "PING", client.write("ping").read_to_end
    end
  end

  def test_an_upgrade_names_its_protocol_and_gets_the_raw_socket
    headers = { "Connection" => "Upgrade", "Upgrade" => "whisper, shout" }
    client = connect.write("#{RawClient.request("GET", "/upgrade?lint=3", headers:)}pi")
    head = client.read_head

    assert_equal [101, "shout", "upgrade"], [head.status, head["upgrade"], head["connection"].downcase]
    assert_equal "PING", client.write("ng").read_to_end
  end

  def test_rack_protocol_is_absent_without_an_upgrade
    refute_includes get("/rack_keys").json.keys, "rack.protocol"
  end
end
