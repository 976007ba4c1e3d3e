# frozen_string_literal: true

require "test_helper"
require_relative "h2_helpers"

# GOAWAY: at a stop, at a restart, and to ease a worker.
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

  def test_a_new_connection_hears_of_a_stop_only_after_its_first_request
    serve(idle_shutdown_grace: 60)
    fresh, used = Array.new(2) { h2.sync }
    used.get("/")
    server.signal("TERM")
    used.await_goaway

    assert_empty fresh.sync.goaways
    assert_equal ["hello", [H2Client::LARGEST_ID, :none]], [fresh.get("/").body, fresh.sync.goaways.first]
  end

  def test_a_request_that_follows_a_last_goaway_which_is_not_yet_sent_never_runs
    serve(max_keep_alive: 2)
    client = h2(receive_buffer: 4096)
    download = client.start(route("/bytes", size: 16 * MIB)).tap { client.answer(_1, &:status) }

    20.times { assert_serving } # Each turn of the loop adds to the socket, until it is full.
    last = client.start("/")
    client.send_frame(:ping, 0, "\0" * 8, H2Client::ACK).start(route("/noted"))

    assert_equal(%i[complete complete], [download, last].map { client.answer(_1).ending })
    assert_equal [[last, :none], []], [client.goaways.last, notes]
  end

  def test_a_connection_that_never_asks_does_not_hold_up_a_restart
    serve(workers: 2, idle_shutdown_grace: 0.2, first_data_timeout: 600)
    client = h2.sync
    server.signal("USR1")

    assert_equal [0, :none], client.await_goaway
  end

  def test_a_worker_that_stays_overloaded_sends_a_client_away
    serve(workers: 2, threads: 2, http2_frame_limit: 100_000)
    clients = clients_of_one_worker(3)
    clients.each { _1.start(route("/noted", gated: true)) }
    gate.await(2)
    client = clients.last
    server.await("a GOAWAY") { client.reset(client.start("/")).sync.goaways.any? }

    assert_equal [H2Client::LARGEST_ID, :none], client.goaways.first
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

  private

  def clients_of_one_worker(count)
    Enumerator.produce { h2 }.each_with_object({}) do |client, by_worker|
      same = (by_worker[client.get("/pid").body] ||= []) << client
      break same if same.size == count
    end
  end
end
