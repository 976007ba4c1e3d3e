# frozen_string_literal: true

require "test_helper"
require_relative "overload_helpers"

# The probes, and what each metric counts.
class MetricsTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  def test_probes_need_no_gvl_and_are_not_counted
    submit("/seize")
    await_note "seizing"

    assert_equal([200, 200, 200, 404], %w[/livez /readyz?verbose /metrics /].map { |path| check(path).status })
    assert_equal "text/plain; version=0.0.4; charset=utf-8", check("/metrics")["content-type"]
    assert_equal 200, once(metrics_url, "HEAD", "/livez").status
    assert_metrics 'requests_total{status="2xx"}' => 0, 'requests_total{status="4xx"}' => 0, "threads_busy" => 1
  end

  def test_readiness_waits_for_the_app_to_boot
    prelude = "require 'socket'; UNIXSocket.open(#{gate.path.dump}, &:read)"
    port = free_port
    launch(metrics: "tcp://127.0.0.1:#{port}", prelude:)
    status = ->(path) { once("http://127.0.0.1:#{port}", "GET", path).status }
    gate.await

    assert_equal [200, 503], %w[/livez /readyz].map(&status)
    gate.open
    server.await("readiness") { status.call("/readyz") == 200 }
  end

  def test_after_term_readiness_fails_while_requests_are_still_served
    serve(shutdown_delay: "10m")
    server.signal("TERM")
    server.await("readiness to fail") { check("/readyz").status == 503 }

    assert_serving
    assert_equal 200, check("/livez").status
  end

  def test_responses_are_counted_by_class_and_no_label_takes_a_clients_text
    names = metrics.keys
    [200, 204, 302, 404, 500, 999].each { |code| get("/status/secret?code=#{code}") }
    connect.write("secret\r\n\r\n").read_response
    submit("/hijack").read_to_end

    assert_metrics(%w[1xx 2xx 3xx 4xx 5xx].map { %(requests_total{status="#{_1}"}) }.zip([1, 2, 1, 2, 2]).to_h)
    assert_equal names, metrics.keys
  end

  def test_gauges_and_saturation_follow_the_load
    assert_metrics "threads_busy" => 0, "queue_length" => 0, "connections" => 0, "saturation_ratio" => 0
    fill_threads
    fill_queue(3)

    assert_metrics "threads_busy" => THREADS, "threads_max" => THREADS, "threads" => THREADS + 1,
                   "connections" => THREADS + 3, "workers" => 1, "workers_stuck" => 0
    server.await("saturation") { metrics.values_at("saturation_ratio", "saturated_seconds_total").min > 0.5 }

    assert_includes (5 * MIB)..(500 * MIB), metrics.fetch('worker_memory_bytes{worker="0"}')
  end

  def test_histograms_count_each_request
    2.times { get("/nap?ms=60") }

    assert_metrics "request_duration_seconds_count" => 2, "queue_wait_seconds_count" => 2,
                   'request_duration_seconds_bucket{le="0.05"}' => 0, 'request_duration_seconds_bucket{le="60.0"}' => 2
  end

  def test_gvl_time_tells_sleeping_from_computing
    skip "Ruby #{RUBY_VERSION} has no GVL events" unless GVL_EVENTS
    get("/nap?ms=300")
    get("/compute?ms=60")

    assert_metrics "gvl_stall_seconds_count" => 2, "threads_busy" => 0
    running, stalled, idle = metrics.values_at(*%w[running stalled idle].map { %(gvl_seconds_total{state="#{_1}"}) })

    assert_operator running, :>=, 0.05
    assert_operator idle, :>=, 0.29
    assert_in_delta metrics.fetch("request_duration_seconds_sum"), running + stalled + idle, 0.001
    assert_in_delta metrics.fetch("gvl_stall_seconds_sum"), stalled, 0.001
  end

  def test_a_request_that_is_dropped_for_its_client_is_logged_and_counted
    serve(half_close_grace: 0)
    fill_threads
    reset, closed = fill_queue(2)
    reset.reset
    closed.close
    server.await_log("Dropped GET /held from 127.0.0.1: its client left before it started.", count: 2)

    assert_metrics "requests_dropped_total" => 2, "requests_abandoned_total" => 2
  end
end

# One listener speaks for all workers, past and present.
class ClusterMetricsTest < ServerTest
  include OverloadHelpers

  parallelize_me!

  def test_no_counter_goes_down_when_a_worker_dies
    20.times { get("/") }
    victim = Integer(get("/pid").body)

    assert_metrics 'requests_total{status="2xx"}' => 21, "workers" => 2, "threads_max" => 2 * THREADS
    history = [counters]
    Process.kill("KILL", victim)
    server.await("a new worker") { (history << counters) && server.log.scan(/Worker \d.* booted/).size == 3 }

    assert_metrics 'worker_replacements_total{cause="crash"}' => 1, 'requests_total{status="2xx"}' => 21, "workers" => 2
    history.each_cons(2) { |before, after| assert_empty(before.reject { |name, value| after.fetch(name) >= value }) }
  end

  def test_a_request_that_moves_is_counted_and_logged_once
    serve(threads: 1, access_log: "access.log")

    holder, mover = clients_of_one_worker
    holder.send_request("GET", route("/held", gated: true))
    gate.await

    assert_equal 200, mover.get("/hello").status
    assert_metrics 'requests_total{status="2xx"}' => 4, "requests_abandoned_total" => 0
    assert_operator metrics.fetch("requests_handed_off_total"), :>=, 1
    gate.open
    holder.read_response
    stop

    assert_equal %w[held hello pid pid pid], File.read(server.path("access.log")).scan(%r{GET /(\w+)}).flatten.sort
  end

  def test_up_is_answered_while_both_workers_are_full
    assert_metrics "workers" => 2
    fill_threads(2 * THREADS)
    fill_queue(4)

    4.times { assert_answer 200, "up", get("/up") }
  end

  private

  def workers = 2

  # Of three clients, two share a worker.
  def clients_of_one_worker
    assert_metrics "workers" => 2
    Array.new(3) { connect }.group_by { |client| client.get("/pid").body }.values.max_by(&:size)
  end

  def counters = metrics.select { |name, _| name.match?(/_(total|count|sum|bucket)\b/) }
end
