# frozen_string_literal: true

require "test_helper"
require_relative "h2_helpers"

# GOAWAY, at a stop and a restart.
class H2RestartTest < ServerTest
  include H2Helpers

  parallelize_me!

  { stop: ["TERM", 0], hot_restart: ["USR2", 0], phased_restart: ["USR1", 2] }.each do |name, (signal, workers)|
    define_method(:"test_a_#{name}_answers_what_was_running_and_what_crossed_its_first_goaway") do
      serve(workers:, idle_shutdown_grace: 60)
      client = h2
      running = client.start(route("/noted", gated: true))
      gate.await(1)
      server.signal(signal)

      assert_equal [H2Client::LARGEST_ID, :none], client.await_goaway
      ping = client.await(:ping)
      crossing = client.start("/")

      assert_equal [crossing, :none], client.send_frame(:ping, 0, ping.payload, H2Client::ACK).await_goaway
      gate.open

      assert_equal([:complete] * 2, [running, crossing].map { client.answer(_1).ending })
      assert_closed client
    end
  end

  def test_a_stream_that_is_cut_off_is_reset_though_its_client_ignores_the_ping
    serve(worker_shutdown_timeout: 1)
    client = h2
    id = client.start(route("/events"))
    client.answer(id, &:status)
    server.signal("TERM")

    assert_equal :cancel, client.answer(id).ending
    server.await_log(%r{Cut off GET /events})
  end
end
