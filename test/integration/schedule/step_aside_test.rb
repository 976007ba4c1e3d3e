# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# Long requests give way to quick ones, and still get on.
class StepAsideTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  def test_a_long_request_steps_aside_for_a_quick_one_and_then_goes_on
    needs_step_aside
    serve(forced_admission_after: NEVER, **NO_TURNS)
    long = start("/compute", "long")
    await_aside("long")
    seen = ask("/look", target: "long")

    assert seen["aside"]
    server.await("more steps") { ask("/look", target: "long")["steps"] > seen["steps"] }
    finish("long")
    answer(long)
  end

  def test_with_step_aside_off_a_long_request_is_only_preempted
    serve(step_aside: false)
    long = start("/compute", "long")

    assert_equal [false] * 3, Array.new(3) { ask("/look", target: "long")["aside"] }
    finish("long")
    answer(long)
  end

  def test_requests_that_overrun_end_one_after_another
    needs_step_aside
    serve(**NO_TURNS, long_request_after: "100ms")
    start("/compute", "oldest", ms: 170)
    enqueue("/compute", "middle", ms: 160)
    enqueue("/compute", "youngest", ms: 150)

    assert_order "oldest ends", "middle ends", "youngest ends"
  end

  def test_a_background_thread_steps_aside_and_then_goes_on
    needs_step_aside
    answer(start("/in_background", "background"))
    await_aside("background")
    steps = ask("/look", target: "background")["steps"]

    server.await("more steps") { ask("/look", target: "background")["steps"] > steps }
    finish("background")
  end

  def test_waiting_for_a_lock_whose_holder_computes_is_no_io
    needs_step_aside
    serve(**JSON_LOG)
    start("/hold", "holder", lock: "mutex", ms: 300, contested: true)
    answer(submit("/need", "waiter", lock: "mutex"))

    assert_operator logged("/need")["stall_ms"], :>, 3 * logged("/need")["idle_ms"]
  end

  def test_a_younger_long_request_runs_while_the_older_one_waits_for_io
    serve(step_aside_limit: NEVER)
    start("/compute", "older", ms: 100, gated: true)
    answer(start("/compute", "younger", ms: 100))
    gate.open

    assert_order "younger ends", "older ends"
  end

  def test_a_younger_long_request_finishes_behind_one_that_never_does
    start("/compute", "endless")
    answer(start("/compute", "younger", ms: 80))
    finish("endless")

    assert_order "younger ends", "endless ends"
  end

  def test_quick_requests_get_most_of_the_gvl_while_a_long_one_runs
    needs_step_aside
    steps = amid_quick_requests { result(start("/hold", "long", lock: "mutex", ms: 200)) }

    assert_operator steps["others"], :>, steps["own"]
  end

  def test_stepping_aside_keeps_the_exception_being_rescued
    long = start("/rescuing", "long")
    await_aside("long")
    finish("long")

    assert_equal "the app's own", answer(long).body
  end

  def test_a_mutex_is_released_in_time = assert_lock_is_released_in_time("mutex")

  def test_a_monitor_is_released_in_time = assert_lock_is_released_in_time("monitor")

  # It shares its turns with one other request.
  def test_a_lock_held_by_a_younger_long_request_is_released_in_time
    start("/compute", "endless")
    holder = start("/hold", "holder", lock: "mutex", ms: 100, contested: true)
    waiter = submit("/need", "waiter", lock: "mutex")

    assert_delayed_at_most 10, result(holder)
    assert_equal "hello", answer(waiter).body
  end

  def test_a_lock_holder_runs_as_soon_as_every_quick_request_waits_for_it
    serve(step_aside_limit: NEVER)
    start("/hold", "holder", lock: "mutex", ms: 200, contested: true)
    waiters = Array.new(10) { |index| submit("/need", index, lock: "mutex") }

    assert_equal(["hello"] * 10, waiters.map { |waiter| answer(waiter).body })
  end
end
