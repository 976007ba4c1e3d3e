# frozen_string_literal: true

require "test_helper"
require "stringio"
require "tmpdir"
require "oncilla/cli/command"
require "oncilla/report/advice"

# `oncilla advise` on percentages and on made-up logs.
class AdviceTest < Minitest::Test
  parallelize_me!

  REQUEST = { oncilla: 1, time: "2025-03-01T09:30:00.000Z", route: "notes#index", status: 200, queue_ms: 1.0,
              app_ms: 100.0, run_ms: 55.0, idle_ms: 45.0, stall_ms: 0.0, ceiling_ms: 0.0, cpu_ms: 55.0, gc_ms: 0.0,
              threads: 4, admission: false, workers: 2, saturation: 0.5 }.freeze
  EARLIER = "2025-03-01T08:00:00.000Z"

  def test_45_percent_calls_for_4_threads
    advice = json("45")

    assert_equal([1, 1.29, 1.43, 1.51, 1.56], advice["table"].first(5).map { _1["speedup"].round(2) })
    assert_equal({ "threads" => 2, "speedup" => 1.2903, "gain" => 0.2903 }, advice["table"][1])
    assert_equal [4, 1.8182], advice.values_at("threads", "limit")
    assert_match(/^ 4 +1\.51 +5\.7%$.*The limit is 1\.82.*^Use 4 threads\./m, text("45"))
  end

  def test_the_answer_is_the_last_count_that_gains_5_percent
    (1..99).each do |percent|
      speedup = ->(threads) { 100r / (100 - percent + Rational(percent, threads)) }
      expected = (1..).find { |threads| speedup[threads + 1] / speedup[threads] < 1.05r }

      assert_equal expected, Oncilla::Report::Advice.for_percentage(percent).threads, "#{percent}%"
    end
  end

  def test_percentages_as_people_type_them
    ["45%", "45 %", %w[45 %], " 45\u00A0% ", "45.0", "+45", "045", %w[45 percent]].each do |words|
      assert_equal json("45"), json(*words), words.inspect
    end
    assert_equal([[1, 1], [21, nil], [1, 1.0045]], %w[0 100 0.45%].map { json(_1).values_at("threads", "limit") })
    assert_includes text("100"), "There is no limit"
  end

  def test_what_is_unclear_or_wrong_gets_a_remedy
    { %w[0.45] => "Write 45% or 0.45%.", %w[45,5] => "with a point, such as 45.5", %w[101] => "from 0 to 100",
      %w[-- -5] => "from 0 to 100", %w[half%] => "such as 45 or 45%", [] => "give an I/O percentage",
      %w[no/such/log] => "cannot read no/such/log", ["\xFF"] => "cannot read", %w[45 --zzz] => "advise --help",
      %w[45 --stall-goal 50] => "need a log", %w[. --stall-goal soon] => '"soon" is not a time',
      %w[. --min-requests 0] => "out of range" }.each do |words, remedy|
      assert_includes failure(*words), remedy
    end
  end

  def test_a_plain_pool_is_checked_against_stall
    { [4, 110] => ["fewer_threads", 3], [3, 79] => ["keep", 3], [16, 400] => ["fewer_threads", 4],
      [4, 30] => ["keep", 4], [2, 10] => ["more_threads", 4], [2, 35] => ["more_threads", 3], [3, 60] => ["keep", 3],
      [8, 10] => ["fewer_threads", 4], [1, 0] => ["more_threads", 4], [1, 200] => ["keep", 1] }.each do |given, wanted|
      log(threads: given.first, stall_ms: given.last) do |path|
        assert_equal wanted, json(path).values_at("verdict", "threads"), given.inspect
      end
    end
  end

  def test_the_stall_goal_is_settable
    log(stall_ms: 110) do |path|
      assert_includes text(path), "Try 3 threads.\nA mean stall of 110 ms is over the goal of 75 ms."
      ["120", "120ms", "120 ms", "0.12s"].each do |goal|
        assert_match(/^Stay at 4 threads.*goal of 120 ms/m, text(path, "--stall-goal", goal))
      end
    end
  end

  def test_the_newest_settings_are_judged_and_a_count_that_stalled_is_not_advised_again
    log({ threads: 3, stall_ms: 30 }, { threads: 4, stall_ms: 110, time: EARLIER }) do |path|
      assert_match(/^Stay at 3 threads.*it was about 110 ms.*other settings than the newest: 1000/m, text(path))
      assert_equal "fewer_threads", json(path, "--threads", "4")["verdict"]
    end
  end

  def test_with_admission_the_queue_tells_what_binds
    { { queue_ms: 5 } => ["keep", 4, 2],
      { queue_ms: 90, ceiling_ms: 80, run_ms: 20, idle_ms: 80 } => ["ceiling_binds", 10, 2],
      { queue_ms: 90, ceiling_ms: 90, run_ms: 0 } => ["ceiling_binds", 16, 2],
      { queue_ms: 90, ceiling_ms: 5, saturation: 0.9, workers: 8 } => ["gvl_binds", 4, 11],
      { queue_ms: 90, saturation: 0.4, workers: 0 } => ["gvl_binds", 4, 2] }.each do |fields, expected|
      log(admission: true, **fields) do |path|
        assert_equal expected, json(path).values_at("verdict", "threads", "workers"), fields.inspect
      end
    end
  end

  def test_the_text_says_what_to_do_about_it
    log(admission: true, queue_ms: 90, ceiling_ms: 80) do |path|
      assert_match(/Raise the ceiling to 5 threads.*database pool to 5/, text(path).tr("\n", " "))
      assert_includes text(path, "--queue-goal", "100"), "Nothing binds"
    end
    log(admission: true, queue_ms: 90, saturation: 1) do |path|
      assert_match(/Run 3 workers.*1\.5 times the replicas.*measure again/, text(path).tr("\n", " "))
    end
  end

  def test_a_machine_that_is_short_of_processors_is_pointed_out
    log(cpu_ms: 22) { |path| assert_includes text(path), "on a processor for only 40% of the time" }
    log(cpu_ms: 50) { |path| assert_empty json(path)["notes"] }
  end

  def test_too_few_requests_are_said_to_be_so
    log({}, count: 999) do |path|
      assert_includes text(path), "Too few requests to judge: 999 of 1000"
      assert_equal([true, false], [json(path), json(path, "--min-requests", "999")].map { _1["too_few_requests"] })
    end
  end

  def test_nothing_is_guessed_from_a_log_of_ruby_3_1
    log(run_ms: nil, idle_ms: nil, stall_ms: nil, ceiling_ms: nil) do |path|
      assert_equal ["unmeasured", nil, nil, []], json(path).values_at("verdict", "threads", "io_percentage", "table")
      assert_nil json(path).dig("log", "average_stall_ms")
      assert_match(/queue 1\.0 ms, saturation.*Ruby 3\.1 cannot tell/m, text(path))
    end
  end

  def test_short_streams_count_and_what_is_no_ordinary_request_does_not
    shed = REQUEST.slice(:app_ms, :run_ms, :idle_ms, :stall_ms).transform_values { nil }
    endless = { stream: true, app_ms: 60_000, idle_ms: 59_945 }
    log({ stream: true }, endless, { health: true, idle_ms: 0 }, shed) do |path|
      assert_equal [45, 1000], [json(path)["io_percentage"], json(path).dig("log", "requests")]
      assert_includes text(path), "Left out: long streams and hijacks (1000), health checks (1000)"
    end
    log(endless) { |path| assert_includes failure(path), "raise --long-stream" }
  end

  def test_it_is_callable_from_ruby
    reader = Oncilla::Report::Reader.new([StringIO.new(lines({ stall_ms: 60 }, 10))])
    advice = Oncilla::Report::Advice.for_log(reader, stall_goal_ms: 40, min_requests: 10)

    assert_equal [3, :fewer_threads, false], [advice.threads, advice.verdict.name, advice.too_few_requests?]
  end

  private

  def lines(fields, count) = "#{JSON.generate(REQUEST.merge(fields).compact)}\n" * count

  # Yields the path of a log with so many requests of each kind.
  def log(*kinds, count: 1000, **kind)
    Dir.mktmpdir("oncilla") do |dir|
      File.write("#{dir}/gvl.jsonl", (kinds.empty? ? [kind] : kinds).map { lines(_1, count) }.join)
      yield dir
    end
  end

  def advise(words, status)
    out = StringIO.new
    err = StringIO.new

    assert_equal status, Oncilla::CLI::Command.new(["advise", *words], env: {}, out:, err:).run, err.string
    (status.zero? ? out : err).string.scrub
  end

  def text(*words) = advise(words, 0)

  def json(*words) = JSON.parse(text(*words, "--json"))

  def failure(*words) = advise(words, 1)
end
