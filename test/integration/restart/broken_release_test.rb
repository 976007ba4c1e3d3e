# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"

# A release that does not boot leaves the old one serving, and the next good one goes in.
class RestartBrokenReleaseTest < ServerTest
  include RestartHelpers

  parallelize_me!

  BROKEN_APPS = { "raise 'no database'" => "no database", "def (" => "SyntaxError",
                  "require 'absent'" => "cannot load such file -- absent", "abort 'no secret'" => "no secret" }.freeze
  # The good release that follows must boot within this too, on a busy machine.
  SHORT_BOOT = "worker_boot_timeout 12"

  { single: "USR2", preloaded: "USR2", unpreloaded: "USR1" }.each do |mode, signal|
    define_method(:"test_#{mode}_outlasts_apps_that_fail_to_load") do
      outlasting(mode, signal:) do
        BROKEN_APPS.each do |code, error|
          deploy("broken", code)
          fail_to_restart(signal)
          server.await_log(error)
        end
      end
    end

    define_method(:"test_#{mode}_outlasts_an_app_that_hangs") do
      outlasting(mode, signal:, config: SHORT_BOOT) do
        deploy("broken", "sleep 60")
        fail_to_restart(signal)
        server.await_log("worker_boot_timeout")
      end
    end

    define_method(:"test_#{mode}_outlasts_an_app_that_exits_with_success") do
      outlasting(mode, signal:) do
        deploy("broken", "exit")
        fail_to_restart(signal)
      end
    end
  end

  def test_a_master_outlasts_an_app_that_hangs_after_its_trial_and_leaves_the_timeout_gem_to_the_app
    outlasting(:preloaded, config: SHORT_BOOT) do
      deploy("broken", after_trial('print "timeout: ", Gem.loaded_specs.key?("timeout"), $/; sleep 60'))
      fail_to_restart

      assert_includes server.log, "timeout: false"
      assert_includes server.log, "the boot did not end within 12s (worker_boot_timeout)"
    end
  end

  %i[single preloaded].each do |mode|
    define_method(:"test_#{mode}_outlasts_bad_configs") do
      outlasting(mode) do
        TCPServer.open("127.0.0.1", 0) do |taken|
          { "threads 0" => "out of range", "port #{taken.addr[1]}, '127.0.0.1'" => "cannot listen",
            "directory 'absent'" => "cannot enter" }.each do |line, error|
            configure(mode, line)
            fail_to_restart
            server.await_log(error)
          end
        end
      end
    end

    define_method(:"test_#{mode}_outlasts_a_pidfile_that_cannot_be_written") do
      outlasting(mode) do
        configure(mode, "pidfile 'absent/server.pid'")
        fail_to_restart
        server.await_log("absent/server.pid")
      end
    end
  end

  %i[preloaded unpreloaded].each do |mode|
    define_method(:"test_#{mode}_outlasts_an_app_that_fails_after_its_trial") do
      outlasting(mode) do
        deploy("broken", after_trial("raise 'second thoughts'"))
        fail_to_restart
        server.await_log("second thoughts")
      end
    end
  end

  def test_a_cluster_outlasts_an_app_that_hangs_after_its_trial
    outlasting(:preloaded, config: SHORT_BOOT) do
      deploy("broken", after_trial("sleep 60"))
      fail_to_restart
    end
  end

  def test_a_cluster_outlasts_a_config_that_fails_after_its_trial
    outlasting(:preloaded) do
      configure(:preloaded, after_trial("raise 'second thoughts'"))
      fail_to_restart
    end
  end

  def test_a_master_whose_config_failed_keeps_every_kind_of_listener_and_starts_no_worker
    binds = [ServerProcess::LOOPBACK, ServerProcess::LOOPBACK, "#{ServerProcess::LOOPBACK}?reuse_port=true", "unix://s"]
    start(:preloaded, config: binds.map { |bind| "bind '#{bind}'" }, binds: []).await_ready(listeners: 4)
    old = await_children(2)
    configure(:preloaded, after_trial("raise 'second thoughts'"))
    fail_to_restart
    Process.kill("KILL", old.last)
    server.await_log("cannot start, since the config failed to load")
    configure(:preloaded, *binds.map { |bind| "bind '#{bind}'" })
    restart("USR1")

    assert_equal 4, server.urls.size
    server.urls.each { |url| assert_serves "one", url }
  end

  def test_a_cluster_outlasts_a_single_mode_release_that_fails_after_its_trial
    outlasting(:preloaded) do
      configure(:single)
      deploy("broken", after_trial("raise 'second thoughts'"))
      fail_to_restart
    end
  end

  def test_a_cluster_outlasts_an_after_booted_hook_that_raises_on_a_restart
    outlasting(:preloaded) do
      configure(:preloaded, "after_booted { raise 'no monitor' }")
      server.signal("USR2")
      server.await_log("no monitor")
    end
  end

  private

  def outlasting(mode, signal: "USR2", config: nil)
    config = ["bind '#{ServerProcess::LOOPBACK}'", *config]
    start(mode, config:, binds: [])
    @lasting_config = config
    under_traffic do
      yield

      assert_serves "one"
      configure(mode)
      deploy("good")
      restart(signal)

      assert_serves "good"
    end
    await_children(mode == :single ? 0 : 2)
  end

  def configure(mode, *lines) = super(mode, *@lasting_config, *lines)
end
