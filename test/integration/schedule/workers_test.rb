# frozen_string_literal: true

require "test_helper"
require_relative "../../support/metrics_reading"
require_relative "schedule_helpers"

# A request goes to a worker whose GVL is free, though its own worker has threads to spare.
class ScheduleWorkersTest < ServerTest
  include ScheduleHelpers
  include MetricsReading

  parallelize_me!

  def test_a_request_that_would_wait_for_the_gvl_moves
    needs_gvl_events
    serve(long_request_after: NEVER, forced_admission_after: NEVER)

    refute_equal(*workers_of_a_busy_request_and_the_next)
  end

  # Where it runs is left open: it rightly comes back if the other worker is short of CPU for a few milliseconds.
  def test_a_request_that_would_displace_a_long_one_is_handed_off
    needs_step_aside
    serve(long_request_after: "1ms", metrics: ServerProcess::LOOPBACK)
    busy, other = clients_of_one_worker
    run_until_long(busy)
    moves = metrics.fetch("requests_handed_off_total")
    answer(other.send_request("GET", "/quick"))

    assert Deadline.new.poll { metrics.fetch("requests_handed_off_total") > moves }, "The request did not move"
  end

  def test_without_hand_off_it_stays
    serve(hand_off: false)

    assert_equal(*workers_of_a_busy_request_and_the_next)
  end

  def test_a_quick_request_is_served_when_every_worker_runs_a_long_one
    needs_step_aside
    serve(forced_admission_after: NEVER)
    2.times { |index| start("/compute", index) }
    answer(submit("/quick", "quick"))

    assert_empty notes.grep(/\A\d ends/)
  end

  def test_a_learned_cost_outlasts_the_workers_that_learned_it
    serve(**JSON_LOG)
    4.times { |id| ask("/compute/#{id}", ms: 80) }
    2.times { |index| Process.kill("KILL", worker(index)) && worker(index, boot: 2) }
    ask("/compute/99", ms: 1)

    assert_operator logged("/compute/99")["expected_ms"], :>, 40
  end

  private

  def settings = super.merge(workers: 2)

  def await_serving = super.await_log(/Worker \d \(pid \d+\) booted/, count: 2)

  def clients_of_one_worker
    Array.new(3) { connect }.group_by { result(_1.send_request("GET", "/quick"))["pid"] }.values.max_by(&:size)
  end

  # On a worker that is still busy, this one would move itself.
  def run_until_long(client)
    assert_metrics "threads_busy" => 0, "request_duration_seconds_count" => 3
    client.send_request("GET", route("/outlast", name: "busy", ms: 10))
    await_note("busy is long")
  end

  def workers_of_a_busy_request_and_the_next
    busy, other = clients_of_one_worker
    busy.send_request("GET", route("/compute", name: "busy", ms: 500))
    await_note("busy starts")
    [busy, other.send_request("GET", "/quick")].map { |client| result(client)["pid"] }
  end
end
