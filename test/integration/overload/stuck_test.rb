# frozen_string_literal: true

require "test_helper"
require_relative "overload_helpers"

# A worker that makes no progress says so, and one that is only full does not.
class StuckTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  STUCK_AFTER = 1

  def test_a_stuck_worker_fails_its_checks_and_logs_each_request_until_one_ends
    fill_threads
    waited = Deadline.measure do
      fill_queue(1)
      server.await("/up to fail") { get("/up").status == 503 }
    end
    server.await_log(%r{GET /held has run for [\d.]+s\n(?: {4}.*\n)*? {4}.*overload_app\.rb.*held}, count: THREADS)

    assert_operator waited, :>=, STUCK_AFTER
    assert_answer 503, "worker 0 is stuck\n", check("/livez")
    assert_equal 503, check("/readyz").status
    assert_metrics "workers_stuck" => 1
    gate.open
    server.await_log("is no longer stuck")

    assert_well
  end

  def test_a_worker_whose_gvl_is_never_released_fails_its_checks
    serve(queue_timeout: "200ms")
    submit("/seize")
    await_note "seizing"

    server.await("/livez to fail") { get("/").status == 503 && check("/livez").status == 503 }

    assert_equal 503, get("/up").status
    assert_metrics "workers_stuck" => 1
  end

  def test_long_requests_with_nothing_waiting_are_not_stuck
    fill_threads

    assert_stays_well
  end

  def test_a_worker_that_is_only_streaming_is_not_stuck
    serve(stream_limit: 1)
    (THREADS + 1).times { submit("/ticks").read_until("tick") }
    fill_queue(1)

    assert_stays_well
  end

  def test_one_stream_does_not_hide_that_the_other_requests_hang
    submit("/ticks").read_until("tick")
    fill_threads
    fill_queue(1)
    server.await("/up to fail") { get("/up").status == 503 }

    assert_equal 503, check("/livez").status
  end

  def test_nor_does_one_that_keeps_its_place
    serve(stream_limit: 0)
    submit("/ticks").read_until("tick")
    fill_threads(THREADS - 1)
    fill_queue(1)

    assert server.await("/up to fail") { get("/up").status == 503 }
  end

  def test_a_worker_that_is_only_busy_is_not_stuck
    fill_threads
    fill_queue(60, "/nap", ms: 200)
    THREADS.times { gate.open }

    assert_stays_well
    assert_operator metrics.fetch("queue_length"), :>, 0
  end

  def test_threads_that_have_timed_out_count_towards_being_stuck
    serve(request_timeout: "100ms", request_timeout_grace: "10m")

    assert_equal [504] * THREADS, statuses(fill_threads)
    fill_queue(1)
    server.await_log("is stuck")

    assert_equal 503, check("/livez").status
  end

  private

  def settings = super.merge(stuck_after: STUCK_AFTER)

  def assert_well = assert_equal([200] * 3, [get("/up"), check("/livez"), check("/readyz")].map(&:status))

  def assert_stays_well
    refute Deadline.new(2 * STUCK_AFTER).poll { check("/livez").status != 200 }, -> { server.report }
    assert_well
  end
end
