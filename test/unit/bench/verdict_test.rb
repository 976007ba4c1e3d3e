# frozen_string_literal: true

require "test_helper"
require "oncilla/bench/tables"
require "support/bench_results"

# Which setup wins, and what is said against trusting it.
class BenchVerdictTest < Minitest::Test
  include BenchResults

  def test_a_clear_lead_wins_and_gives_its_config
    tables = tables_of({ "a" => cell(100, 101, 99), "b" => cell(120, 110, 121) })

    assert_equal ["", "best"], standings(tables)
    assert_equal ["Best rate: b.", ["# config/x.rb", "workers b"], []],
                 [tables.conclusion, tables.config, tables.warnings]
  end

  def test_overlapping_repeats_tie_and_less_memory_decides
    tables = tables_of({ "a" => cell(100, 111, 99, pss_bytes: 1), "b" => cell(120, 110, 121), "c" => cell(50, 50, 50) })

    assert_equal ["tie", "tie", ""], standings(tables)
    assert_match(/\ABest rate: a. It ties with b,/, tables.conclusion)
  end

  def test_a_steady_but_tiny_lead_is_a_tie
    setups = { "a" => cell(100, 100), "b" => cell(102, 102) }

    assert_equal [%w[tie tie], ["", "best"]], [standings(tables_of(setups)), standings(tables_of(setups, noise: 1))]
  end

  def test_one_failure_anywhere_never_wins
    tables = tables_of({ "a" => [cell(10), cell(10, path: "/x")],
                         "b" => [cell(900), cell(900, path: "/x", failures: { read: 1 })] })

    assert_equal %w[best failed], standings(tables, 1)
    assert_equal "Best rate over all loads: a. Left out for failures: b.", tables.conclusion
  end

  def test_nothing_wins_when_all_fail
    tables = tables_of({ "a" => cell(10, 10, failures: { status: 2, timeout: 1 }) })

    assert_equal [[], "4 status, 2 timeout"], [tables.config, tables.points.first.rows.first[-2]]
    assert_match(/No setup wins/, tables.conclusion)
  end

  def test_a_slow_path_weighs_as_much_as_a_quick_one
    tables = tables_of({ "a" => [cell(11_000), cell(10, path: "/x")], "b" => [cell(10_000), cell(20, path: "/x")] })

    assert_match(/: b\.\z/, tables.conclusion)
  end

  def test_a_setup_that_was_not_measured_everywhere_cannot_win
    assert_match(/: a\.\z/, tables_of({ "a" => [cell(100), cell(10, path: "/x")], "b" => cell(900) }).conclusion)
  end

  def test_latency_decides_when_the_load_sets_the_rate
    tables = tables_of({ "a" => cell(100, p95_ms: 9), "b" => cell(99, p95_ms: 3) }, think: 1)

    assert_equal "Best p95 latency: b.", tables.conclusion
  end

  def test_warns_of_what_limits_the_figures
    { { load_cpu_share: 0.95 } => /load tool was the bottleneck for a\./,
      { load_cpus_used: 0.6, cpu_ms_per_request: 13 } => /competed for processors with a\./,
      { mean_ms: 10 } => /Most connections got no answer from a/,
      { failures: { unsent: 4 } } => /Users ran out/ }.each do |figures, warning|
      warnings = tables_of({ "a" => cell(100, 100, **figures), "b" => cell(100, 100) }).warnings

      assert_equal 1, warnings.size
      assert_match warning, warnings.first
    end
    assert_match(/fewer requests/, tables_of({ "a" => cell(100, 100) }, requests: 1001).warnings.first)
    assert_match(/One repeat/, tables_of({ "a" => cell(100) }).warnings.first)
  end

  private

  def tables_of(setups, **plan) = Oncilla::Bench::Tables.new(results_of(setups, **plan))

  def standings(tables, index = 0) = tables.points[index].rows.map(&:last)
end
