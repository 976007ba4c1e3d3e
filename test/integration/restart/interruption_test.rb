# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"

# A second restart, a TERM or a worker's death at each stage of a restart.
class RestartInterruptionTest < ServerTest
  include RestartHelpers

  parallelize_me!

  # In a trial, in the load that follows it, in a worker's boot, and in the last hook before the exec.
  STAGES = [%i[single trial], %i[single load], %i[single hook], %i[preloaded trial], %i[preloaded load],
            %i[preloaded hook], %i[unpreloaded worker]].freeze

  STAGES.each do |mode, stage|
    define_method(:"test_#{mode}_ends_on_the_latest_release_after_a_second_restart_in_the_#{stage}") do
      start_for(mode, stage)
      under_traffic do
        hold_restart_in(stage)
        server.write("later.ru", release("three"))
        File.rename(server.path("later.ru"), server.path("config.ru"))
        server.signal(stage == :worker ? "USR1" : "USR2")
        gate.open

        assert_serves "three"
      end
    end

    define_method(:"test_#{mode}_stops_and_leaves_nothing_on_term_in_the_#{stage}") do
      start_for(mode, stage)
      hold_restart_in(stage)
      server.signal("TERM")
      gate.open if stage == :hook

      assert_equal Signal.list.fetch("TERM"), server.await_exit.termsig
      assert_raises(Errno::ECONNREFUSED) { connect }
      refute_path_exists server.path("server.pid")
    end

    next if mode == :single

    define_method(:"test_#{mode}_completes_a_restart_though_a_worker_dies_in_the_#{stage}") do
      start_for(mode, stage)
      old = await_children(2)
      hold_restart_in(stage)
      Process.kill("KILL", old.last)
      server.await("the worker to die") { ended?(old.last) }
      under_traffic(from: stage == :worker ? /one|two/ : "one") do
        gate.open
        server.await_log(RESTARTED)

        assert_serves "two"
      end

      assert_empty await_children(2) & old
      assert_match(/pid #{old.last}\).*KILL/, server.log)
    end
  end

  def test_term_during_the_load_lets_the_old_workers_finish_their_requests
    start_for(:preloaded, :load)
    hold_restart_in(:load)
    client = connect.send_request("GET", "/held")
    gate.await(2)
    server.signal("TERM")
    server.await_log("Stopping")
    2.times { gate.open }

    assert_equal "one", client.read_response["release"]
    assert_equal Signal.list.fetch("TERM"), server.await_exit.termsig
  end

  def test_the_death_of_a_booting_worker_ends_the_restart_and_the_next_one_works
    start_for(:unpreloaded, :worker)
    old = await_children(2)
    under_traffic do
      hold_restart_in(:worker)
      expecting(FAILED) { Process.kill("KILL", *(children - old)) }

      assert_equal old.sort, await_children(2).sort
      restart("USR1")

      assert_serves "two"
    end
  end

  private

  def wait_once = %(File.exist?("held") or (File.write("held", "") && #{wait_at_gate}))

  def start_for(mode, stage)
    start(mode, config: ['pidfile "server.pid"', *("before_restart { #{wait_once} }" if stage == :hook)])
  end

  def hold_restart_in(stage)
    deploy("two", { trial: wait_once, worker: wait_once, load: after_trial(wait_once) }[stage])
    server.signal(stage == :worker ? "USR1" : "USR2")
    gate.await
  end
end
