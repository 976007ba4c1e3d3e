# frozen_string_literal: true

require "securerandom"

require "test_helper"
require_relative "control_helpers"

class NotifyTest < ServerTest
  include ControlHelpers

  parallelize_me!

  PING = "WATCHDOG=1"

  def setup
    @name = "oncilla-test-#{SecureRandom.hex(8)}"
    @socket = Socket.new(:UNIX, :DGRAM)
    @socket.setsockopt(:SOCKET, :PASSCRED, 1)
    @socket.bind(Addrinfo.unix("\0#{@name}"))
    @messages = []
    @senders = []
    @reader = Thread.new { loop { receive } }
  end

  def teardown
    @reader.kill.join
    @socket.close
  end

  def test_the_main_process_alone_reports_each_restart
    start(:unpreloaded, env: environment)
    began = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
    %w[USR1 USR2].each { |signal| restart(signal) }
    deploy("broken", "raise")
    %w[USR1 USR2].each { |signal| fail_to_restart(signal) }

    assert_stops
    server.await("the last message") { states.include?("STOPPING") }

    assert_equal ["READY", *%w[RELOADING READY] * 4, "STOPPING"], states
    assert_operator transcript[/^MONOTONIC_USEC=(\d+)$/, 1].to_i, :>, began
    assert_equal [server.pid], @senders.uniq
    assert_equal %w[WATCHDOG_USEC=60000000 WATCHDOG_USEC=40000], transcript.scan(/WATCHDOG_USEC=\d+/)
  end

  def test_the_status_names_the_release_and_a_failed_restart_also_with_a_template
    start(:preloaded, config: "warm_up '/', rounds: 1", env: environment, files: { "REVISION" => "r1" })
    server.write("REVISION", "r2")
    deploy("broken", "raise")
    fail_to_restart
    server.await("the failure") { transcript.include?("2 workers. Release r1. The last restart failed") }
    deploy("two")
    restart
    server.await("the new release") { transcript.match?(/workers\. Release r2$/) }

    assert_equal [server.pid], @senders.uniq
  end

  def test_the_watchdog_is_fed_during_a_boot_a_trial_and_a_drain
    @server = spawn_server(rackup: release("one", wait_at_gate), env: environment)

    assert_fed_while_held([])
    server.await_ready
    server.signal("USR2")

    assert_fed_while_held(%w[READY RELOADING])
    expecting(RESTARTED) { gate.open }
    hold_request
    gate.await
    server.signal("INT")

    assert_fed_while_held(%w[READY RELOADING READY STOPPING])

    assert_predicate server.await_exit, :success?
  end

  def test_a_stuck_server_starves_the_watchdog_until_it_moves_again
    start(:single, config: "threads 1\nstuck_after 0.1", env: environment)
    2.times { hold_request }
    stuck = await_status("Stuck: 1 of 1 threads busy, 1 waiting")
    hold_request
    later = await_status("Stuck: 1 of 1 threads busy, 2 waiting")

    refute_includes @messages[stuck..later], PING
    3.times { gate.open }
    await_pings
  end

  def test_puma_skip_systemd_silences_it
    start(:single, env: environment.merge("PUMA_SKIP_SYSTEMD" => "1"))

    assert_stops

    assert_empty @messages
  end

  def test_a_missing_socket_is_one_warning
    start(:single, env: environment.merge("NOTIFY_SOCKET" => "@#{@name}-gone"))

    assert_stops

    assert_equal 1, server.log.scan("cannot notify systemd").size
  end

  private

  def environment = { "NOTIFY_SOCKET" => "@#{@name}", "WATCHDOG_USEC" => "40000" }

  def receive
    text, _, _, credentials = @socket.recvmsg
    @senders << credentials.data.unpack1("i")
    @messages << text
  end

  def transcript = @messages.join("\n")

  def states = @messages.filter_map { |text| text[/\A(READY|RELOADING|STOPPING)=1$/, 1] }

  def await_status(text) = server.await(text) { @messages.index { _1.start_with?("STATUS=#{text}") } }

  def await_pings
    before = @messages.count(PING)
    server.await("three pings") { @messages.count(PING) >= before + 3 }
  end

  def assert_fed_while_held(expected)
    gate.await
    server.await(expected.inspect) { states.size >= expected.size }
    await_pings

    assert_equal expected, states
    gate.open
  end
end
