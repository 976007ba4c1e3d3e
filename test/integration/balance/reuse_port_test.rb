# frozen_string_literal: true

require "test_helper"
require_relative "balance_helpers"

# `?reuse_port=true`: each worker has a socket of its own, and no client is lost with it.
class ReusePortTest < ServerTest
  include BalanceHelpers

  parallelize_me!

  # The kernel picks a socket at random, so the chance that one of two gets no client is 2 in a billion.
  CLIENTS = 30

  def setup = ExpectedSkips::LINUX || skip("Only Linux spreads clients over the sockets of a port")

  def test_each_worker_has_a_socket_of_its_own
    serve_reusing
    first, second = [0, 1].map { |index| sockets_of(worker(index)) & listening_sockets }

    assert_equal [1, 1], [first.size, second.size]
    refute_equal first, second
    assert_equal [worker(0), worker(1)].sort, answerers(crowd).uniq.sort
  end

  def test_separate_servers_share_the_port_and_one_outlives_the_other
    serve_reusing
    bind = "tcp://127.0.0.1:#{server.port}?reuse_port=true"
    other = start_server(rackup:, binds: [bind])

    assert_equal [worker(0), worker(1), other.pid].sort, answerers(crowd(2 * CLIENTS)).uniq.sort
    server.signal("TERM")
    server.await_exit

    assert_equal [other.pid], answerers(crowd).uniq
  end

  def test_the_clients_of_a_killed_worker_go_to_its_successor
    serve_reusing
    clients = crowd_behind(worker(1))
    Process.kill("KILL", worker(1))

    assert_equal [worker(0), worker(1, boot: 2)].sort, answerers(clients).uniq.sort
    assert_each_ran_once
  end

  { "USR1" => "a_phased_restart", "USR2" => "a_full_restart" }.each do |signal, restart|
    define_method(:"test_the_waiting_clients_survive_#{restart}") do
      serve_reusing
      clients = crowd_behind(worker(1))
      server.signal(signal)

      assert_equal [worker(0), worker(1, boot: 2)].sort, answerers(clients).uniq.sort
      thaw(worker(1))
      await_collection(worker(1))

      assert_each_ran_once
      assert_equal 2, listening_sockets.size
    end
  end

  def test_a_worker_removed_by_ttou_serves_its_waiting_clients
    serve_reusing
    clients = crowd_behind(worker(1))
    shrink
    thaw(worker(1))
    answerers(clients)
    await_collection(worker(1))

    assert_each_ran_once
    assert_only_first_worker_listens
  end

  def test_ttou_loses_no_client_that_waits_for_a_successor_to_boot
    serve_reusing(prelude: "sleep if File.exist?('hang') && $stdout.syswrite(\"hanging\\n\")")
    clients = crowd_behind(worker(1))
    server.write("hang", "")
    Process.kill("KILL", worker(1))
    server.await_log("hanging")
    shrink

    assert_equal [worker(0)], answerers(clients).uniq
    assert_only_first_worker_listens
  end

  def test_ttou_loses_no_client_that_waits_out_a_crashing_workers_backoff
    serve_reusing
    Process.kill("KILL", worker(1))
    clients = crowd_behind(worker(1, boot: 2))
    Process.kill("KILL", worker(1, boot: 2))
    server.await_log("Starting another in")
    shrink
    answerers(clients)

    assert_each_ran_once
    assert_only_first_worker_listens
  end

  def test_the_clients_of_a_worker_whose_successor_cannot_boot_go_to_another
    serve_reusing(prelude: "raise 'broken' if File.exist?('broken')")
    clients = crowd_behind(worker(1))
    server.write("broken", "")
    Process.kill("KILL", worker(1))

    assert_equal [worker(0)], answerers(clients).uniq
  end

  private

  # With hand-off, an answer would not show whose socket the client came through.
  def serve_reusing(**options)
    serve(hand_off: false, preload_app!: false, binds: ["tcp://127.0.0.1:0?reuse_port=true"], **options)
  end

  def crowd(size = CLIENTS) = Array.new(size) { |name| submit(connect, name) }

  # About half of these clients wait on the socket of a worker that accepts nothing.
  def crowd_behind(pid)
    freeze_process(pid)
    crowd
  end

  def answerers(clients) = clients.map { |client| answerer(client) }

  def shrink
    server.signal("TTOU")
    server.await_log("Workers: 1")
  end

  # Named as in /proc/PID/fd.
  def listening_sockets
    address = format("0100007F:%04X", server.port)
    rows = procfs("net/tcp").lines.map(&:split).select { |row| row.values_at(1, 3) == [address, "0A"] }
    rows.map { |row| "socket:[#{row[9]}]" }.uniq
  end

  def assert_each_ran_once = assert_equal(Array.new(CLIENTS, &:to_s).sort, started(CLIENTS).sort)

  def assert_only_first_worker_listens
    server.await("the second socket to close") { listening_sockets.size == 1 }

    assert_equal [worker(0)], answerers(crowd).uniq
  end
end
