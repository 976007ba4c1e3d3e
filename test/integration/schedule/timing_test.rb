# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# What `Oncilla.timing` tells a request. A busy machine can only add to a figure, so the bounds are lower ones, or are
# far from what the request did.
class TimingTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  FIGURES = %w[queue run idle stall cpu gc].freeze

  def test_it_is_a_frozen_struct_within_a_request_and_nil_outside
    facts = { "frozen" => true, "members" => FIGURES, "at_boot" => nil, "in_thread" => nil, "in_fiber" => FIGURES }

    assert_equal facts, ask("/timing_facts")
  end

  def test_only_the_gvl_figures_depend_on_the_ruby
    unknown = ask("/quick").slice(*FIGURES).reject { |_figure, seconds| seconds.is_a?(Float) && seconds >= 0 }

    assert_equal(GVL_EVENTS ? {} : { "run" => nil, "idle" => nil, "stall" => nil }, unknown)
  end

  def test_computing_counts_as_cpu_and_run
    timing = ask("/compute", ms: 100)

    assert_in_delta 0.125, timing["cpu"], 0.025
    assert_mostly "run", 0.099, timing
  end

  def test_sleeping_counts_as_idle
    timing = ask("/wait", ms: 200)

    assert_operator timing["cpu"], :<, 0.05
    assert_mostly "idle", 0.19, timing
  end

  def test_computing_without_the_gvl_counts_as_cpu_and_idle
    timing = ask("/deflate")

    assert_operator timing["cpu"], :>, 0.01
    assert_mostly "idle", timing["cpu"] / 2, timing
  end

  def test_collecting_garbage_counts_as_gc_and_run
    timing = ask("/collect_garbage", times: 10)

    assert_in_delta timing["cpu"], timing["gc"], timing["cpu"] / 2
    assert_mostly "run", timing["gc"] / 2, timing
  end

  def test_waiting_for_a_thread_counts_as_queue
    serve(threads: 1)
    start("/wait", "ahead", ms: 500)
    timing = ask("/quick")

    assert_operator timing["queue"], :>, 0.1
    assert_operator timing.values_at("run", "idle", "stall").compact.sum, :<, timing["queue"]
  end

  def test_time_aside_counts_as_stall
    needs_step_aside
    serve(step_aside_limit: NEVER)
    start("/compute", "older", ms: 500)

    assert_mostly "stall", 0.2, result(start("/compute", "younger", ms: 40))
  end

  def test_time_preempted_counts_as_stall_even_without_admission
    needs_gvl_events
    serve(gvl_admission: false)
    start("/in_background", "background")
    timing = ask("/compute", ms: 250)

    assert_operator timing["stall"], :>, 0.09
    assert_operator timing["idle"], :<, timing["stall"]
  end

  def test_the_figures_add_up_to_no_more_than_the_client_waited
    timing = nil
    waited = amid_quick_requests { Deadline.measure { timing = ask("/compute", ms: 60) } }

    assert_operator timing.values_at("queue", "run", "idle", "stall").compact.sum, :<=, waited
  end

  def test_each_request_starts_from_zero
    serve(threads: 1)
    ask("/compute", ms: 200)
    ask("/wait", ms: 200)
    ask("/collect_garbage", times: 3)
    timing = ask("/quick")

    assert_operator timing.values_at("run", "idle", "cpu").compact.max, :<, 0.1
    assert_in_delta 0, timing["gc"], 0.001
  end

  def test_it_goes_on_while_the_body_is_written
    assert_operator ask("/timing_in_body", ms: 30)["cpu"], :>=, 0.03
  end

  private

  def assert_mostly(state, at_least, timing)
    return unless GVL_EVENTS

    assert_operator timing[state], :>=, at_least, timing
    assert_equal state, %w[run idle stall].max_by { timing[_1] }, timing
  end
end
