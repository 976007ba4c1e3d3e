# frozen_string_literal: true

require "test_helper"
require_relative "overload_helpers"

# Health paths are answered by the app however busy it is.
class HealthTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  def test_up_is_answered_in_any_spelling_while_every_thread_sleeps_and_more_requests_wait
    fill_threads
    fill_queue(5)

    ["/up", "/up?from=balancer", "/up/", "http://localhost/up"].each { |target| assert_answer 200, "up", get(target) }
    assert_equal 200, connect.request("HEAD", "/up").status
    assert_equal 200, connect.get("/up", version: "1.0").status
    assert_equal 500, get("/up?broken=1").status
    assert_equal ["ran"] * THREADS, notes
  end

  def test_other_paths_and_methods_wait_their_turn
    fill_threads
    %w[/upload /up/x /UP].each { |path| submit(path) }
    connect.send_request("POST", "/up", body: "")

    assert_answer 200, "up", get("/up")
    assert_metrics "queue_length" => 4
  end

  def test_paths_that_are_set_replace_the_default
    serve(health_check: ["/healthz", "/pid"])
    fill_threads
    fill_queue(1, "/up")

    assert_equal [200, 200], [get("/healthz").status, get("/pid").status]
    assert_metrics "queue_length" => 1
  end

  def test_up_does_not_wait_for_a_time_slice_of_each_computing_request
    skip "Ruby #{RUBY_VERSION} cannot ask a thread to step aside" if RUBY_VERSION < "3.3"
    serve(threads: 8, long_request_limit: 8)
    8.times { submit("/compute") }
    await_note "computing", count: 8
    fill_queue(4)
    waits = Array.new(5) { Deadline.measure { assert_answer 200, "up", get("/up") } }

    assert_operator waits.sort[2], :<, 0.3
  end

  def test_a_flood_of_checks_does_not_starve_the_app
    checks = amid("/up", clients: 16) { 20.times { assert_answer 200, "hello", get("/compute?ms=2") } }

    assert_equal [200], checks.keys
  end

  def test_a_check_on_the_spare_thread_takes_no_place_under_the_ceiling
    fill_threads(1)
    submit("/up", gated: true)
    gate.await(2)

    assert_serving
    assert_metrics "threads_busy" => 2
  end

  def test_shedding_spares_checks
    serve(queue_limit: 1, queue_timeout: "300ms")
    fill_threads
    checks = Array.new(2) { |index| submit("/up", gated: true).tap { gate.await(THREADS + 1) if index.zero? } }

    assert_equal 503, get("/").status
    (THREADS + 2).times { gate.open }

    assert_equal [200, 200], statuses(checks)
  end

  def test_with_one_thread_a_check_overlaps_nothing_but_goes_next
    serve(threads: 1)
    fill_threads(1)
    waiting = fill_queue(1) << submit("/up")

    assert_metrics "queue_length" => 2
    gate.open

    assert_equal [200, 200], statuses(waiting)
    await_note "ran", count: 2

    assert_equal %w[ran checked ran], notes - ["body closed"]
  end
end
