# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# When a request starts. Unless a test says so, nothing is long or forced in, and the gate alone decides.
class AdmissionTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  def test_requests_wait_for_one_that_computes_and_equal_ones_start_oldest_first
    needs_gvl_events
    make_computing_usual
    start("/compute", "busy", ms: 300)
    %w[first second third].each { |name| enqueue("/quick", name) }

    assert_order "busy ends", "first starts", "second starts", "third starts"
  end

  def test_requests_that_wait_overlap_up_to_the_ceiling
    serve(threads: 4)
    clients = Array.new(5) { |index| submit("/wait", index, gated: true) }
    gate.await(4)
    5.times { gate.open }
    clients.each { |client| answer(client) }
    server.await_log(/ ends$/, count: 5)

    assert_equal 4, most_at_once
  end

  def test_one_request_is_forced_in_behind_one_that_never_lets_go
    needs_gvl_events
    serve(forced_admission_after: "50ms")
    start("/compute", "busy")
    submit("/stop", "forced", target: "busy")

    assert_order "forced starts", "busy ends"
  end

  def test_without_admission_a_request_starts_beside_one_that_computes
    serve(gvl_admission: false, long_request_after: "1ms")
    start("/compute", "busy")

    refute finish("busy")["aside"]
    assert_order "busy starts", "busy ends"
  end

  def test_a_ceiling_of_one_lets_nothing_overlap_a_long_request
    serve(threads: 1, forced_admission_after: "1ms", long_request_after: "1ms")
    clients = [start("/compute", "long", ms: 250), submit("/wait", "idle", ms: 20), submit("/quick", "quick")]
    clients.each { |client| answer(client) }
    server.await_log(/ ends$/, count: 3)

    assert_equal 1, most_at_once
  end

  def test_a_request_that_logs_as_it_computes_and_those_behind_it_all_finish
    clients = [start("/logging", "logger", lines: 50)]
    6.times { |index| clients << submit("/compute", index, ms: 5) }

    assert_equal([200] * 7, clients.map { |client| client.read_response.status })
  end

  # A thread that has been woken wants the GVL before Ruby says so.
  def test_a_burst_is_let_in_one_request_at_a_time
    needs_gvl_events
    make_computing_usual
    start("/compute", "busy", ms: 100)
    Array.new(6) { |index| submit("/compute", index, ms: 120) }.each { |client| answer(client) }
    server.await_log(/ ends$/, count: 7)

    assert_equal 1, most_at_once
  end

  def test_a_busy_background_thread_does_not_keep_the_gate_shut
    start("/in_background", "background")
    submit("/stop", "request", target: "background")

    assert_order "request starts", "background ends"
  end

  def test_a_request_that_waits_for_its_own_busy_thread_does_not_keep_the_gate_shut
    parent = start("/in_thread", "child")
    finish("child")

    assert_predicate result(parent), :positive?
  end

  def test_the_app_can_call_itself_below_the_ceiling
    serve(threads: 4)

    assert_equal "3 2 1 hello", answer(submit("/call_self", "caller", depth: 3, ms: 5, port: server.port)).body
  end

  def test_requests_behind_a_call_into_c_wait_in_the_queue_until_it_returns
    serve(forced_admission_after: "5ms", long_request_after: "5ms")
    native = start("/in_c", "native", ms: 800)
    # Between its note and the call, it could still step aside.
    noted_at = probe.cpu_seconds
    server.await("the call to be under way") { probe.cpu_seconds - noted_at > 0.04 }
    timings = Array.new(6) { |index| submit("/quick", index) }.map { |client| result(client) }

    assert_operator timings.map { _1["queue"] }.min, :>, 0.1
    assert_equal "hello", answer(native).body
  end

  private

  def settings = super.merge(forced_admission_after: NEVER, long_request_after: NEVER)

  # Where the usual request is too slight to be worth holding back, any instant without the GVL lets the next one in.
  def make_computing_usual = 32.times { ask("/compute", ms: 1) }
end
