# frozen_string_literal: true

require "test_helper"
require_relative "stream_helpers"

# Which responses leave the thread ceiling, and how many.
class StreamCeilingTest < ServerTest
  include StreamHelpers

  parallelize_me!

  def test_event_streams_block_no_page_and_their_threads_end_with_them
    streams = %w[/events /called].flat_map { |path| Array.new(20) { open_stream(path) } }

    assert_serving
    assert_metrics "streams" => 40, "threads_busy" => 0, "connections" => 41
    release(40)

    assert_equal ["last"], streams.map { rest(_1) }.uniq
    server.await("the threads to end") { app_threads <= 3 }

    assert_metrics "streams" => 0
  end

  def test_a_body_of_any_type_leaves_once_it_waits
    GVL_EVENTS or skip("Ruby #{RUBY_VERSION} has no GVL events")
    10.times { open_stream(type: "application/x-ndjson") }

    assert_serving
  end

  def test_paused_downloads_block_no_page_and_buffer_little
    serve(spool_dir: "spool", busy_write_timeout: "10m")
    10.times { submit("/download").read_head }

    assert_serving
    assert_metrics "streams" => 10, "threads_busy" => 0
    assert_empty spool_files
  end

  def test_one_thread_overlaps_nothing_with_a_stream
    serve(threads: 1)
    open_stream
    page = assert_page_waits
    release(1)

    assert_answer 200, "hello", page.read_response
  end

  def test_streams_past_the_limit_keep_their_places_and_the_log_names_the_setting
    serve(stream_limit: 3)
    5.times { open_stream }
    page = assert_page_waits
    server.await_log("Raise `stream_limit` (3)")

    assert_equal 200, connect.get("/up").status
    release(1)

    assert_answer 200, "hello", page.read_response
  end

  def test_a_long_poll_leaves_before_its_head_and_only_its_own_paths_do
    serve("long_poll '/poll/bus/'")
    6.times { |id| submit("/poll/bus/#{id}") }
    gate.await(6)

    assert_serving
    2.times { submit("/poll/business") }
    gate.await(8)

    assert_page_waits
  end

  def test_the_apps_mark_does_the_same
    6.times { submit("/marked") }
    gate.await(6)

    assert_serving
  end

  def test_silent_streams_make_a_worker_neither_saturated_nor_stuck
    serve(stuck_after: "200ms")
    6.times { open_stream }
    before = metrics.fetch("saturated_seconds_total")
    sleep 1.2 # Two samples of the worker.

    assert_operator metrics.fetch("saturated_seconds_total") - before, :<, 0.6
    assert_equal 200, check("/livez").status
  end

  def test_streams_spread_over_the_workers_though_one_has_every_connection
    serve(workers: 2).await_log(/booted/, count: 2)
    clients = Array.new(80) { connect }.group_by { _1.get("/pid").body }.values.max_by(&:size)
    pids = clients.map { |client| client.send_request("GET", "/whose").tap(&:read_head).read_chunk }

    assert_operator pids.tally.values.max, :<, 0.85 * clients.size
  end

  def test_websockets_and_streams_show_in_metrics_top_and_the_report
    serve(gvl_log: "gvl", top_dir: "top")
    sockets = Array.new(5) { connect.send_request("GET", "/upgrade", headers: { "Upgrade" => "websocket" }) }
    3.times { open_stream }

    assert_metrics "websockets" => 5, "streams" => 3, "connections" => 8
    assert_match(%r{^Open: 3 streams and 5 WebSockets\.$.*GET /events \(stream\)}m,
                 oncilla("top", "--interval", "50ms", "--dir", server.path("top")))
    assert_serving
    sockets.each(&:read_head).each(&:close)

    assert_metrics "websockets" => 0
    release(3) && stop

    assert_match(/Most streams in a worker +3\n.*WebSockets in a worker +5$/, oncilla("report", server.path("gvl")))
  end

  private

  def oncilla(*arguments) = IO.popen([*ServerProcess::ONCILLA, *arguments], &:read)
end
