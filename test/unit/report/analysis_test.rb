# frozen_string_literal: true

require "test_helper"
require "oncilla/report"
require "support/log_helpers"

# The report's figures, against arithmetic done apart from it.
class ReportAnalysisTest < Minitest::Test
  include LogHelpers

  def test_summary_weighs_io_by_time_and_leaves_stall_out
    summary = analyze(log_line(run_ms: 10, idle_ms: 0, stall_ms: 100, queue_ms: 1, status: 500, streams: 7),
                      log_line(run_ms: 45, idle_ms: 45, stall_ms: 0, queue_ms: 4, expected_ms: 40, held_back_ms: 3,
                               time: "2025-02-01T00:00:00.000Z")).summary

    assert_equal({ requests: 2, errors: 1, not_run: 0, long_streams: 0, io_percentage: 45.0,
                   average_response_time_ms: 100.0, average_queue_ms: 2.5, average_run_ms: 27.5, average_idle_ms: 22.5,
                   average_stall_ms: 50.0, average_cpu_ms: 10.0, average_gc_ms: 1.0, average_expected_ms: 40.0,
                   average_held_back_ms: 3.0, most_streams: 7, most_websockets: 0,
                   from: "2025-02-01T00:00:00.000Z", to: "2025-03-01T12:00:00.000Z" }, summary)
  end

  def test_bands_agree_with_sorting_every_request
    random = Random.new(1)
    requests = Array.new(5000) { %i[run_ms idle_ms stall_ms].to_h { |part| [part, (500**random.rand).round(3)] } }
    sorted = requests.sort_by { |request| request.values.sum }
    bands = analyze(requests.map { |request| log_line(route: "/#{random.rand(9)}", **request) }).bands

    [0...500, 2500...3000, 4500...4950, 4950...4995, 4995...5000].zip(bands) do |ranks, band|
      assert_band_of sorted[ranks], band
    end
  end

  def test_a_band_with_no_request_has_no_means
    assert_equal([nil, nil, nil, nil, 24.0], analyze(log_line).bands.map { _1[:average_response_time_ms] })
  end

  def test_ranks_routes_by_their_whole_time_with_the_gvl
    routes = analyze(log_line(route: "/slow", run_ms: 10, idle_ms: 900),
                     log_line(route: "/often", run_ms: 3) * 10).routes

    assert_equal([["/often", 30.0, 75.0], ["/slow", 10.0, 25.0]],
                 routes.map { _1.values_at(:route, :gvl_ms, :gvl_percentage) })
    assert_equal([1, 1, 0, 0, 1], routes.first[:bands].map { _1[:requests] })
  end

  def test_a_scanner_cannot_crowd_out_a_route_that_comes_late
    probes = Array.new(500) { |index| log_line(route: "/probe#{index}", run_ms: 0.1) }
    analysis = analyze(probes[0, 250], log_line(route: "/real") * 20, probes[250..], max_routes: 10)

    assert_equal [520, 520], [analysis.summary[:requests], analysis.routes.sum { _1[:requests] }]
    assert_equal ["/real", 20], analysis.routes.first.values_at(:route, :requests)
    assert_operator analysis.routes.size, :<=, 11
    assert_match(/more than 10 routes/, analysis.notes.last)
  end

  def test_times_short_streams_but_not_long_ones_or_hijacks
    lines = [log_line(stream: true), log_line(stream: true, idle_ms: 60_000), log_line(stream: true, status: 101)]
    analysis = analyze(lines)

    assert_equal [3, 2, 45.0], analysis.summary.values_at(:requests, :long_streams, :io_percentage)
    assert_in_delta 33.0, analysis.routes.first[:gvl_ms]
    assert_equal 1, analyze(lines, long_stream: "2min").summary[:long_streams]
  end

  def test_counts_requests_that_never_ran_without_timing_them
    summary = analyze(log_line, log_line(**NOT_RUN, queue_ms: 0)).summary

    assert_equal [2, 1, 1, 2.0], summary.values_at(:requests, :errors, :not_run, :average_queue_ms)
  end

  def test_does_not_guess_what_ruby_3_1_cannot_measure
    analysis = analyze(log_line(**ON_RUBY_3_1))

    assert_equal [nil, nil, 24.0, 10.0],
                 analysis.summary.values_at(:io_percentage, :average_stall_ms, :average_response_time_ms,
                                            :average_cpu_ms)
    assert_nil analysis.amdahl
    assert_match(/Ruby 3.1/, analysis.notes.first)
    assert_in_delta 4.0, analyze(log_line(**ON_RUBY_3_1), log_line).summary[:average_stall_ms]
  end

  def test_keeps_thread_ceilings_and_admission_apart
    rows = analyze(log_line(threads: 5, admission: true, stall_ms: 1), log_line(threads: 5, stall_ms: 90), log_line)
           .thread_counts

    assert_equal([[3, false, 4.0], [5, false, 90.0], [5, true, 1.0]],
                 rows.map { _1.values_at(:threads, :admission, :average_stall_ms) })
  end

  def test_says_when_the_gvl_was_held_off_the_processor
    assert_empty analyze(log_line(run_ms: 12, cpu_ms: 10)).notes
    assert_match(/longer than they computed/, analyze(log_line(run_ms: 13, cpu_ms: 10)).notes.first)
  end

  def test_says_that_a_log_is_a_sample
    assert_match(/as few as 2.5% of requests/, analyze(log_line, log_line(sample: 0.025)).notes.first)
  end

  # A server wrote these files. Every later release must read them as they are.
  def test_reads_stored_logs_of_format_1
    analysis = Oncilla::Report.analyze(Dir["#{FIXTURES}/version_1_*"])

    assert_equal [11, 1, 1], analysis.summary.values_at(:requests, :errors, :not_run)
    assert_equal [41.17, 22.46], analysis.summary.values_at(:io_percentage, :average_stall_ms)
    assert_equal(%w[/export /notes/:id /search], analysis.routes.first(3).map { _1[:route] })
    assert_equal [0, 10], analysis.to_h[:input].values_at(:skipped_lines, :duplicates)
  end

  private

  def assert_band_of(requests, band)
    assert_equal requests.size, band[:requests]
    assert_in_epsilon requests.sum { _1.values.sum } / requests.size, band[:average_response_time_ms], 0.02
    assert_in_epsilon requests.sum { _1[:idle_ms] } / requests.size, band[:average_idle_ms], 0.1
  end

  def analyze(*lines, **options) = Oncilla::Report.analyze(log_of(lines), **options)
end
