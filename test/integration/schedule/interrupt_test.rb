# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# Interrupts reach a request that has stepped aside. Here it stands behind an older one that never ends, and gets no
# turns, so nothing but the interrupt can wake it. A Ruby that parks nothing must give the same outcomes.
class InterruptTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  # Several times over, since the thread is asked to step aside again just as it comes back for the exception.
  def test_thread_raise_is_delivered
    start("/compute", "older")
    victims = Array.new(5) do |name|
      start("/interruptible", name).tap do
        await_aside(name)
        interrupt("raise", name)
        await_delivery(name)
      end
    end
    finish("older")

    assert_equal(["interrupted"] * 5, victims.map { |victim| answer(victim).body })
  end

  def test_thread_kill_runs_ensure_clauses_and_frees_the_thread
    serve(threads: 3)
    victim = park("/interruptible")
    interrupt("kill")
    await_delivery
    finish("older")
    await_note("victim cleans up")

    assert_empty victim.read_to_end(allow_reset: true)
    3.times { |index| submit("/wait", index, gated: true) }
    gate.await(3)
  end

  def test_timeout_is_delivered
    victim = park("/time_out", after_ms: 1500)
    state = server.await_log(/victim expires (\w+)/)[1]
    await_delivery
    finish("older")

    assert_equal [STEPS_ASIDE ? "aside" : "running", "timed out"], [state, answer(victim).body]
  end

  def test_a_masked_interrupt_waits_for_the_end_of_the_mask
    victim = park("/interruptible", masked: true)
    interrupt("raise")
    await_aside("victim")
    %w[victim older].each { |name| finish(name) }

    assert_equal "interrupted", answer(victim).body
    assert_order "victim ends", "victim cleans up"
  end

  def test_a_stray_wakeup_does_no_harm
    victim = park("/interruptible")
    interrupt("wakeup")
    await_aside("victim")
    %w[victim older].each { |name| finish(name) }

    assert_equal "finished", answer(victim).body
  end

  def test_the_apps_trap_runs
    victim = park("/interruptible")
    ask("/stop_on_signal", target: "older")
    finish("victim")
    server.signal("ALRM")

    assert_equal "finished", answer(victim).body
    await_note("older ends")
  end

  def test_a_graceful_stop_lets_it_finish
    victim = park("/interruptible")
    ask("/stop_on_signal", target: "older")
    finish("victim")
    server.signal("TERM")
    server.await_log("Stopping")
    server.signal("ALRM")

    assert_equal "finished", answer(victim).body
    assert_equal Signal.list["TERM"], server.await_exit.termsig
    assert_empty server.stderr
  end

  def test_the_shutdown_timeout_cuts_it_off
    serve(worker_shutdown_timeout: "100ms")
    park("/interruptible")
    server.signal("TERM")

    assert_equal Signal.list["TERM"], server.await_exit.termsig
    assert_includes server.stderr, "cut off 2 unfinished requests"
  end

  def test_a_second_int_ends_it_and_runs_its_ensure_clauses
    park("/interruptible")
    server.signal("INT")
    server.await_log("Ctrl-C again")
    server.signal("INT")

    assert_predicate server.await_exit, :success?
    assert_match(/victim cleans up.*^Stopped/m, server.stdout)
  end

  private

  def settings = super.merge(**NO_TURNS, idle_shutdown_grace: "10ms")

  def park(path, **params)
    start("/compute", "older")
    start(path, "victim", **params).tap { await_aside("victim") }
  end

  def interrupt(how, target = "victim") = assert_equal(STEPS_ASIDE, ask("/interrupt", target:, how:)["aside"])

  def await_delivery(target = "victim")
    server.await("the interrupt to be taken") { !ask("/look", target:)["interrupt_pending"] }
  end
end
