# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"

# Good releases go in under the same pid, fail no request and leave nothing behind.
class RestartNewCodeTest < ServerTest
  include RestartHelpers

  parallelize_me!

  MODES.each_key do |mode|
    define_method(:"test_#{mode}_restarts_by_either_signal_fail_no_request_and_leave_nothing") do
      start(mode, config: 'pidfile "server.pid"')
      before = descriptor_counts(mode)
      under_traffic do
        %w[USR1 USR2 USR2 USR1].each_with_index do |signal, index|
          deploy("r#{index}")
          restart(signal)

          assert_serves "r#{index}"
        end
      end

      assert_equal "#{server.pid}\n", File.read(server.path("server.pid"))
      server.await("no more descriptors than #{before}") do
        descriptor_counts(mode).zip(before).all? { |now, most| now <= most }
      end

      assert_empty server.stderr
      assert_stops
    end

    define_method(:"test_#{mode}_finishes_a_running_request_and_keeps_its_connection") do
      start(mode)
      client = connect.send_request("GET", "/held")
      gate.await
      deploy("two")
      expecting(RESTARTED) do
        server.signal("USR2")
        server.await_log(mode == :single ? "Restarting" : RESTARTED)
        gate.open
      end

      assert_equal "one", client.read_response["release"]
      await_children(mode == :single ? 0 : 2)

      assert_equal "two", client.get("/")["release"]
    end
  end

  def test_old_workers_answer_while_the_master_loads_the_release
    start(:preloaded)
    deploy("two", wait_at_gate)
    server.signal("USR2")
    2.times do
      gate.await

      assert_equal "one", get["release"]
      gate.open
    end

    assert_serves "two"
  end

  def test_single_mode_has_requests_wait_for_the_boot
    start(:single)
    kept = connect.tap { |client| client.get("/") }
    deploy("two", after_trial(wait_at_gate))
    server.signal("USR2")
    gate.await
    waiting = [kept, connect].each { |client| client.send_request("GET", "/") }
    gate.open

    assert_equal(%w[two two], waiting.map { |client| client.read_response["release"] })
  end

  %i[single preloaded].each do |mode|
    define_method(:"test_#{mode}_keeps_more_idle_connections_than_the_hand_off_socket_holds") do
      start(mode)
      clients = Array.new(700) { connect.tap { |client| client.get("/") } }
      deploy("two")
      restart
      await_children(mode == :single ? 0 : 2)

      assert_equal({ "two" => 700 }, clients.map { |client| client.get("/")["release"] }.tally)
    end
  end

  def test_a_trial_leaves_none_of_the_processes_that_the_app_started
    start(:single)
    deploy("two", 'File.exist?("helper") or File.write("helper", spawn("sleep", "30"))')
    restart
    helper = Integer(File.read(server.path("helper")))

    assert Deadline.new(3).poll { ended?(helper) }, "the trial's child is still running"
  end

  def test_a_child_forked_as_the_release_loads_does_not_hold_the_port
    start(:single)
    deploy("two", after_trial("fork { #{wait_at_gate}; exit! }"))
    restart
    gate.await
    server.signal("INT")
    server.await("the server to exit") { !server.running? }

    assert_raises(Errno::ECONNREFUSED) { connect }
  end

  private

  def descriptor_counts(mode)
    [server.pid, *await_children(mode == :single ? 0 : 2)].map { |pid| ProcessProbe.new(pid).descriptors.size }
  end
end
