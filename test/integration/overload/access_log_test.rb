# frozen_string_literal: true

require "test_helper"
require "time"
require_relative "overload_helpers"

# A line for each request, whoever answered it, and never a wait for the log.
class AccessLogTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  SECONDS = /\d+\.\d{6}/
  GVL_TIMES = (/ run=#{SECONDS} idle=#{SECONDS} stall=#{SECONDS}/ if GVL_EVENTS)

  def test_the_common_format_on_standard_output
    serve(access_log: "stdout", access_log_format: nil)
    get("/hello?a=1")
    time, rest = server.await_log(/^127\.0\.0\.1 - - \[(.*?)\] (.*)$/).captures

    assert_in_delta Time.now, Time.strptime(time, "%d/%b/%Y:%H:%M:%S %z"), 60
    assert_match %r{\A"GET /hello\?a=1 HTTP/1\.1" 200 5 #{SECONDS} queue=#{SECONDS}#{GVL_TIMES}\z}o, rest
  end

  def test_the_json_format
    get("/nap?ms=50")
    entry, = entries(1)

    assert_equal({ "worker" => 0, "address" => "127.0.0.1", "method" => "GET", "path" => "/nap", "query" => "ms=50",
                   "status" => 200, "bytes" => 5, "threads" => THREADS },
                 entry.slice(*%w[worker address method path query status bytes threads]))
    assert_includes 50..entry["duration_ms"], entry["queue_ms"] + entry["app_ms"]
    assert_equal GVL_EVENTS, entry.key?("stall_ms")
  end

  def test_answers_by_the_server_and_clients_that_left_get_one_line_each
    serve(request_timeout: "200ms", queue_timeout: 1)
    statuses(fill_threads)
    once(server.url, "HEAD", "/shed")
    fill_queue(1, "/left").each(&:reset)
    connect.write("?").read_response
    entries(5)
    release_and_stop

    assert_equal({ ["/held", 504] => 2, ["/shed", 503] => 1, ["/left", 499] => 1, [nil, 400] => 1 },
                 entries(5).map { _1.values_at("path", "status") }.tally)
    assert_equal 0, entries(5).find { _1["status"] == 503 }["bytes"]
  end

  def test_streams_and_hijacks_are_marked
    get("/stream")
    submit("/hijack").read_to_end

    assert_equal [[101, 0, true], [200, 9, true]], entries(2).map { _1.values_at("status", "bytes", "stream") }.sort
  end

  def test_a_clients_bytes_stay_text
    get("/hello/\"\\\xC2\x9B\xFF?\"\u202E".b)

    assert_equal ["/hello/%22%5C%C2%9B%FF", "%22%E2%80%AE"], entries(1).first.values_at("path", "query")
  end

  def test_hup_reopens_the_file
    get("/hello/before")
    entries(1)
    File.rename(server.path("access.log"), server.path("rotated.log"))
    server.signal("HUP")
    server.await("a line in the new file") { get("/hello/after") && File.size?(server.path("access.log")) }

    assert_equal ["/hello/after"], entries(1).map { _1["path"] }.uniq
  end

  def test_a_blocked_pipe_costs_lines_but_stops_neither_requests_nor_probes_nor_a_stop
    File.mkfifo(fifo = File.join(File.dirname(gate.path), "log"))
    File.open(fifo, File::RDONLY | File::NONBLOCK) do
      serve(access_log: fifo, log_buffer_limit: "8KiB")
      client = connect
      server.await("the pipe to fill") { client.get("/?#{"x" * 1000}") && metrics["log_lines_dropped_total"] > 100 }

      assert_equal [200] * 3, [get("/"), check("/livez"), check("/readyz")].map(&:status)
      assert_predicate stop, :success?
    end
  end

  def test_a_blocked_standard_error_stops_neither_refusals_nor_probes
    IO.pipe do |_reader, writer|
      nil until writer.write_nonblock("x" * 4096, exception: false) == :wait_writable
      serve(err: writer, request_timeout: "100ms", queue_timeout: "300ms", stuck_after: "300ms")

      assert_equal [504, 504, 503], statuses(fill_threads) << get("/").status
      server.await("/livez to fail") { check("/livez").status == 503 }
    end
  end

  private

  def settings = super.merge(access_log: "access.log", access_log_format: :json)

  # All lines, once there are at least so many.
  def entries(count)
    lines = server.await("#{count} lines") { File.readlines(server.path("access.log")).then { _1 if _1.size >= count } }
    lines.map { |line| JSON.parse(line) }
  end

  # A late response has had every chance to be logged by then.
  def release_and_stop
    THREADS.times { gate.open }
    await_note "body closed", count: THREADS
    stop
  end
end
