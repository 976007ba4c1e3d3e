# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require "time"
require_relative "gvl_log_helpers"

# What the GVL log says about each kind of request.
class GvlRecordTest < ServerTest
  include GvlLogHelpers

  parallelize_me!

  FIELDS = %w[oncilla time worker method route status duration_ms queue_ms app_ms cpu_ms gc_ms threads admission
              workers saturation expected_ms held_back_ms].freeze
  GVL_FIELDS = %w[run_ms idle_ms stall_ms ceiling_ms].freeze
  GC_FIELDS = %w[yjit heap_slots].freeze # Only if a collection happens to run.

  def test_a_record_has_the_fields_that_this_ruby_can_measure
    get("/nap?ms=30")
    record = await_record("/nap")

    assert_equal (FIELDS + (GVL_EVENTS ? GVL_FIELDS : [])).sort, (record.keys - GC_FIELDS).sort
    assert_equal [1, 0, "GET", 200, THREADS, GVL_EVENTS],
                 record.values_at("oncilla", "worker", "method", "status", "threads", "admission")
    assert_in_delta Time.now, Time.iso8601(record["time"]), 60
    assert_operator record[GVL_EVENTS ? "idle_ms" : "app_ms"], :>=, 29
    assert_in_delta record["app_ms"], record.values_at(*GVL_FIELDS.first(3)).sum, 0.01 if GVL_EVENTS
  end

  def test_neither_the_query_nor_an_id_nor_the_client_is_written
    get("/hello/4711/ann%40example.com/550e8400-e29b-41d4-a716-446655440000.json?token=secret")
    get("http://example.com?token=secret")

    assert_equal %w[/ /hello/:id/:id/:id.json], final_records.map { _1["route"] }.sort
    refute_match(/secret|token|example|127\.0\.0\.1/, lines.join)
  end

  def test_a_path_stays_text
    get("/hello/\",\"status\":1\\é")

    assert_equal([["/hello/%22,%22status%22:1%5C%C3%A9", 200]], final_records.map { _1.values_at("route", "status") })
  end

  def test_a_request_that_raises_is_recorded
    assert_equal 500, get("/missing").status
    assert_equal 500, await_record("/missing")["status"]
  end

  def test_a_request_that_timed_out_is_recorded_once_with_all_its_time
    serve(request_timeout: 0.2)

    assert_equal 504, fill_threads(1).first.read_response.status
    gate.open

    assert_operator await_record("/held")["app_ms"], :>=, 190
    assert_equal([504], final_records.map { _1["status"] })
  end

  def test_a_request_that_was_shed_is_there_with_no_run
    serve(queue_limit: 1)
    clients = fill_threads + fill_queue(1)

    assert_equal 503, get("/").status
    THREADS.times { gate.open }

    assert_equal [200] * 3, statuses(clients)
    assert_equal([[503, false], *[[200, true]] * 3], final_records.map { [_1["status"], _1.key?("app_ms")] })
  end

  def test_streams_hijacks_and_health_checks_are_marked
    %w[/stream /up /hello].each { get(_1) }
    submit("/hijack").read_to_end
    marks = final_records.to_h { [_1["route"], _1.slice("stream", "health").keys] }

    assert_equal({ "/stream" => ["stream"], "/hijack" => ["stream"], "/up" => ["health"], "/hello" => [] }, marks)
  end

  def test_a_sample_holds_its_share_of_each_kind_of_request_and_says_so
    serve(gvl_log_sample: "25%")
    client = connect
    400.times { %w[/hello /pid /nap?ms=0 /queue_time].each { client.get(_1) } }
    counts = final_records.map { _1["route"] }.tally

    assert_equal 4, counts.size
    counts.each_value { |count| assert_in_delta 100, count, 35 }
    assert_equal [0.25], records.map { _1["sample"] }.uniq
  end

  def test_rails_requests_go_by_their_action
    example = RailsExample.oncilla
    @server = start_server(**example, args: ["--gvl-log", @folder = Dir.mktmpdir("oncilla")])
    %w[/ /notes.json?secret=1 /up /sleep?ms=no /ticks?count=2&ms=1 /nowhere/12].each { get(_1) }

    assert_equal [["/nowhere/:id", 404, nil], ["notes#index", 200, nil], ["notes#index", 200, nil],
                  ["rails/health#show", 200, nil], ["ticks#index", 200, true], ["workloads#wait", 400, nil]],
                 final_records.map { _1.values_at("route", "status", "stream") }.sort_by(&:first)
  ensure
    FileUtils.rm_rf([@folder].compact)
  end

  private

  def folder = @folder || super
end
