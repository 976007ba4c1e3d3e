# frozen_string_literal: true

require "test_helper"
require_relative "process_helpers"

class ShutdownDelayTest < ServerTest
  include ProcessHelpers

  parallelize_me!

  DELAYING = "No longer ready"

  %i[single preloaded].each do |mode|
    define_method("test_#{mode}_serves_on_unready_until_int") do
      start(mode, config: [METRICS, "shutdown_delay 600"])
      workers = children
      under_traffic do
        expecting(DELAYING) { signal_group("TERM") }
        %w[TERM USR2 USR1].each { |name| server.signal(name) }
        expecting("Thread main of pid #{server.pid}") { server.signal("PWR") }

        assert_equal [[200, 503], 200, workers], [statuses, get.status, children]
      end

      assert_stops
      refute_match(/told to stop|Restart|Warning/, server.log)
    end

    define_method("test_#{mode}_stops_by_term_after_the_delay") do
      start(mode, config: "shutdown_delay 0.5")
      waited = Deadline.measure { expecting("Stopping") { signal_group("TERM") } }

      assert_operator waited, :>=, 0.5
      assert_equal Signal.list["TERM"], server.await_exit.termsig
    end
  end

  def test_int_does_not_wait
    start(:preloaded, config: "shutdown_delay 600")

    assert_stops
    refute_includes server.log, DELAYING
  end

  def test_a_worker_that_dies_during_the_delay_is_replaced
    start(:preloaded, config: "shutdown_delay 600")
    expecting(DELAYING) { server.signal("TERM") }
    expecting(/booted/) { Process.kill("KILL", children.first) }

    assert_serves "one"
  end

  def test_a_restart_does_not_delay_the_old_workers
    start(:unpreloaded, config: "shutdown_delay 600")
    old = children
    restart("USR1")

    assert_empty old & await_children(2)
  end

  def test_a_worker_that_alone_gets_term_retires_after_the_delay
    start(:preloaded, config: "shutdown_delay 0.1")
    waited = Deadline.measure { expecting("was told to stop") { Process.kill("TERM", children.first) } }

    assert_operator waited, :>=, 1.1
  end
end
