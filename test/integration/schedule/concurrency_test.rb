# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# Apps with threads, fibers, Ractors and children of their own.
class ConcurrencyTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  MN_THREADS = { env: { "RUBY_MN_THREADS" => "1" } }.freeze

  def test_a_long_request_steps_aside_from_within_fibers
    long = start("/in_fibers", "long")
    await_aside("long")
    finish("long")

    assert_predicate result(long)["cpu"], :positive?
  end

  def test_ractors_run_beside_long_and_quick_requests
    sums = amid_quick_requests { result(start("/in_ractors", "long", ms: 80)) }

    assert_equal [45_000_150_000] * 2, sums
    assert_still_schedules
  end

  def test_the_child_of_a_long_request_never_waits_for_its_parents_requests
    serve(step_aside_limit: "5ms")
    statuses = amid_quick_requests { Array.new(3) { |index| result(submit("/forking", index, ms: 40)) } }

    assert_equal [7] * 3, statuses
    assert_still_schedules
  end

  def test_a_long_request_can_call_its_own_server
    reply = amid_quick_requests { answer(submit("/call_self", "caller", depth: 2, ms: 40, port: server.port)) }

    assert_equal "2 1 hello", reply.body
  end

  def test_queue_timeout_frees_callers_that_have_filled_the_ceiling
    serve(threads: 1, queue_timeout: 2)
    reply = answer(submit("/call_self", "caller", depth: 1, ms: 1, port: server.port))

    assert_match(/\A1 Service Unavailable/, reply.body)
  end

  def test_long_and_quick_requests_finish_beside_a_busy_background_thread
    start("/in_background", "background")
    long = start("/compute", "long", ms: 60)
    answer(submit("/quick", "quick"))
    answer(long)
    finish("background")

    assert_order "long ends", "background ends"
  end

  def test_no_wakeup_is_lost_when_requests_step_aside_between_waits
    serve(long_request_after: "1ms", step_aside_limit: "2ms", long_request_turn: "1ms")
    bodies = amid_quick_requests { Array.new(3) { submit("/churn", _1, rounds: 100) }.map { answer(_1).body } }

    assert_equal ["hello"] * 3, bodies
  end

  def test_threads_that_share_native_threads_are_scheduled
    needs_step_aside
    serve(**MN_THREADS)

    assert_lock_is_released_in_time("mutex")
    assert_still_schedules
  end

  # Ruby 4.0 crashes if a thread ends a finalizer on another native thread than it began on. Any switch can move it.
  { "steps_aside" => true, "is_preempted" => false }.each do |switch, step_aside|
    define_method(:"test_a_request_keeps_its_native_thread_when_a_finalizer_#{switch}") do
      skip "Ruby #{RUBY_VERSION} cannot keep a thread on its native thread" if RUBY_VERSION < "3.4"
      serve(step_aside:, long_request_after: "1ms", step_aside_limit: "2ms", **MN_THREADS)
      natives = amid_quick_requests { Array.new(3) { submit("/finalize", _1, rounds: 15) }.map { result(_1) } }

      assert_equal [1] * 3, natives
      assert_empty server.stderr
    end
  end

  private

  def assert_still_schedules
    long = start("/compute", "later")
    await_aside("later")
    finish("later")
    answer(long)

    assert_empty server.stderr
  end
end
