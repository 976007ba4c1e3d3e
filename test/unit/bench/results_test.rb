# frozen_string_literal: true

require "test_helper"
require "oncilla/bench/output"
require "oncilla/bench/tables"
require "support/bench_results"
require "tmpdir"

# Results as they are stored and printed.
class BenchResultsTest < Minitest::Test
  include BenchResults

  STORED = File.join(PROJECT_ROOT, "test/fixtures/bench/results_v1.json")

  def setup = @dir = Dir.mktmpdir

  def teardown = FileUtils.remove_entry(@dir)

  def test_opens_format_version_1_whole
    Oncilla::Bench::Output.new(@dir).write(Oncilla::Bench::Results.read(STORED))

    assert_equal JSON.load_file(STORED), JSON.load_file(File.join(@dir, "results.json"))
  end

  def test_refuses_what_it_cannot_read
    whole = File.read(STORED)
    { whole.sub('"version": 1', '"version": 2') => /format version 2.*Update it/, whole[0, 300] => /not whole JSON/,
      "[]" => /does not hold the results/, whole.sub('"failures"', '"other"') => /does not hold the results/ }
      .each do |text, message|
      File.write(path = File.join(@dir, "other.json"), text)

      assert_match message, assert_raises(Oncilla::Error) { Oncilla::Bench::Results.read(path) }.message
    end
  end

  def test_the_csv_has_a_row_for_each_measurement_and_no_formula
    results = results_of({ "=1+1, \"x\"" => cell(5, 7, failures: { read: 3 }) })
    Oncilla::Bench::Output.new(@dir).write(results)
    rows = CSV.read(File.join(@dir, "results.csv"), headers: true)

    assert_equal([["'=1+1, \"x\"", "5", "3", "0"], ["'=1+1, \"x\"", "7", "3", "0"]],
                 rows.map { |row| row.values_at("setup", "rate", "failed_read", "failed_status") })
  end

  def test_the_table_gives_medians_and_spreads_and_cannot_control_the_terminal
    text = Oncilla::Bench::Tables.new(results_of({ "a\e[2J" => cell(1800, 2000, 2200,
                                                                    cpu_ms_per_request: 0.01234) })).to_s

    assert_match(/^ a\\e\[2J +2,000 +10% +100 +- +- +- +200 +0% +- +- +0.0123 +100 +0 +best$/, text)
    refute_includes text, "\e"
  end
end
