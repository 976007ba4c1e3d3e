# frozen_string_literal: true

require "open3"
require "test_helper"
require "support/top_helpers"

class TopSnapshotTest < ServerTest
  include TopHelpers

  parallelize_me!

  def test_finds_a_server_with_no_setting_and_prints_once_into_a_pipe
    serve("threads 3\ntag 'shop'")
    hold_request
    variables = { "TMPDIR" => scratch, "ONCILLA_TOP_DIR" => nil }
    out, status = Open3.capture2e(variables, *ServerProcess::ONCILLA, "top", "--interval", "50ms")

    assert_predicate status, :success?, out
    assert_match(/\AOncilla \S+ \[shop\], pid #{server.pid}, up /, out)
    assert_match(%r{^0 +#{server.pid} serving +\d+% +0 +1/\d/3 +1 +0\.0 +- +- +- +\d+MiB$}, out)
    assert_match(%r{^#{server.pid}-\d+ +0 +\S+s GET /held$}, out)
  end

  def test_shows_the_queue_and_saturation_of_a_full_worker
    serve("threads 1")
    hold_request
    2.times { connect.send_request("GET", "/") }
    full = server.await("saturation") { snapshot[:workers].find { _1[:saturation].positive? && _1[:queued] == 2 } }

    assert_equal [1, 1, 1, 3], full.values_at(:busy, :threads, :ceiling, :connections)
    assert_in_delta 1, full[:memory_bytes].fdiv(probe.peak_resident_bytes), 0.5
  end

  def test_lists_every_worker_and_the_oldest_request_first
    serve("workers 2\nthreads 1")
    hold_request
    connect.send_request("POST", route("/held/later", gated: true))
    gate.await(2)
    seen = snapshot

    assert_equal([[0, worker(0)], [1, worker(1)]], seen[:workers].map { _1.values_at(:index, :pid) })
    assert_equal([%w[GET /held], %w[POST /held/later]], seen[:requests].map { _1.values_at(:method, :path) })
    assert_equal [0, 1], seen[:requests].map { _1[:worker] }.sort
  end

  def test_lists_the_routes_of_all_workers_once_each
    serve("workers 2", rackup: "run ->(_) { 500_000.times { _1 * 2 }; [200, {}, []] }")
    8.times { |id| connect.get("/notes/#{id}") && connect.get("/search") }

    assert_equal ["/notes/:id", "/search"], snapshot[:routes].map { _1[:route] }.sort
    assert_match(%r{^EXPECTED HELD BACK ROUTE\n( *[\d.]+ms +[\d.]+ms /\S*\n){2}\n}, top.out)
  end

  def test_splits_the_time_of_the_requests_that_end_meanwhile
    serve
    reading = Thread.new { snapshot("--interval", "500ms") }
    client = connect
    client.get("/nap") while reading.alive?
    figures = reading.value[:workers].first

    assert_includes 0.1..25, figures[:requests_per_second]
    assert_equal [GVL_EVENTS, (:idle if GVL_EVENTS)], [figures[:sees_gvl], figures[:gvl]&.max_by(&:last)&.first]
    assert_equal !GVL_EVENTS, top.out.include?("needs Ruby 3.2")
  end

  def test_prints_the_backtrace_of_one_request_or_of_all
    serve("workers 2")
    hold_requests(2)
    id = snapshot[:requests].last[:id]
    one = top("--backtrace", id).out

    assert_match(%r{\A#{id} has run for \S+: GET /held\n}, one)
    assert_equal([1, 2], [one, top("--backtrace", "all").out].map { _1.scan(/supervised_app.rb:\d+:in .*held/).size })
    assert_equal([id], snapshot("--backtrace", id)[:requests].select { _1[:backtrace] }.map { _1[:id] })
  end

  def test_says_that_a_request_has_ended
    serve
    client = hold_request
    id = snapshot[:requests].first[:id]
    gate.open
    client.read_response
    server.await("the request to end") { snapshot[:requests].empty? }

    assert_refusal(/request #{id} is not running/, top("--backtrace", id))
  end

  def test_a_worker_that_computes_still_gives_a_backtrace
    serve
    client = connect.send_request("GET", route("/spin", until: server.path("enough")))
    await_note "spinning"

    assert_match(/watched_app.rb:\d+:in .*spin/, top("--backtrace", "all").out)
    server.write("enough", "")

    assert_answer 200, "hello", client.read_response
  end

  def test_a_suspended_worker_keeps_its_figures
    serve("workers 2")
    hold_request
    holder = snapshot[:requests].first[:id]
    Process.kill("STOP", holder.to_i)
    silent = await_silence

    assert_equal [holder.to_i, 1], silent.values_at(:pid, :busy)
    assert_match(/#{holder.to_i} silent .*Pid #{holder.to_i} did not list/m, top("--timeout", "500ms").out)
    assert_refusal(/pid #{holder.to_i} gave no answer/, top("--timeout", "500ms", "--backtrace", holder))
  end

  def test_a_single_process_whose_gvl_is_wedged_keeps_its_figures
    serve("threads 1")
    connect.send_request("GET", "/wedge")
    await_silence
    connect.send_request("GET", "/")
    server.signal("CHLD")

    assert_equal [server.pid, 1], await_silence { _1[:queued] == 1 }.values_at(:pid, :busy)
  end

  def test_a_suspended_server_is_named
    serve
    server.signal("STOP")
    result = server.await("silence") { top("--timeout", "50ms").then { _1 if _1.status == 1 } }

    assert_refusal(/server #{server.pid} gave no answer within 50ms/, result)
  end

  def test_text_from_clients_and_the_app_stays_text
    serve("tag \"a\\e]0;b\\a\"")
    connect.send_request("GET", "/odd_frame/%1b[2J/\u009B31m\u202E/\xFF?gate=#{gate.path}&secret".b)
    gate.await
    outputs = [top, top("--backtrace", "all"), top("--json", "--backtrace", "all")].map(&:out)

    assert_includes outputs[0], 'GET /odd_frame/%1b[2J/\u009B31m\u202E/\xFF'
    assert_includes outputs[1], 'odd \e[31m\n\xFF\u202E.rb:1'
    outputs.each { |out| refute_match(/[^ -~\n]|secret/, out) }
  end

  def test_a_server_never_loads_the_viewer_and_loads_json_only_when_asked
    serve

    assert_empty connect.get("/loaded").body.lines.grep(%r{/json\.rb})
    snapshot

    assert_empty connect.get("/loaded").body.lines.grep(%r{oncilla/top/|terminal-table|io/console})
  end

  private

  def hold_requests(count)
    count.times { connect.send_request("GET", route("/held", gated: true)) }
    gate.await(count)
  end

  def await_silence
    server.await("a silent worker") do
      result = top("--json", "--timeout", "500ms")
      workers = result.status.zero? ? JSON.parse(result.out, symbolize_names: true)[:workers] : []
      silent = workers.reject { _1[:answering] }
      silent.first if silent.one? && (!block_given? || yield(silent.first))
    end
  end
end
