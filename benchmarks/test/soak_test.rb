# frozen_string_literal: true

require_relative "../support/bench"
require_relative "../soak/trial"
require "minitest/autorun"
require_relative "../../test/support/expected_skips"

# Plants faults that the soak looks for, and expects each to be found. It needs k6, and takes about two minutes.
class SoakTest < Minitest::Test
  # Each worker is killed 8 s into its first term. Every restart leaks a descriptor and leaves a file.
  FAULTS = <<~'RUBY'
    before_worker_boot do |index|
      first = File.join(ENV.fetch("TMPDIR"), "booted-#{index}")
      Thread.new { sleep(8) && Process.kill("KILL", Process.pid) } unless File.exist?(first)
      File.write(first, "")
    end
    after_worker_fork { ($pipes ||= []) << IO.pipe }
  RUBY

  def test_finds_crashes_and_leaks
    result = nil
    capture_io do
      Bench::RailsExample.prepare do |app|
        result = Bench::Soak::Trial.new(app, seconds: 40, restart_every: 25, config: FAULTS).run
      end
    end

    assert_equal ["Counters that disagree", "Descriptors left over", "Temporary files left over",
                  "Unexpected lines in the log", "Unexplained failures"],
                 result.findings.select { |_, findings| findings.any? }.keys.sort
    refute_predicate result.gauges.add_to(Bench::Report.new("", {})), :met?
  end

  def test_a_retirement_explains_only_what_the_manual_says_of_it
    outcomes = { "in-grace" => ["cut", false, 102], "after-grace" => ["cut", false, 105.5],
                 "long-after" => ["cut", false, 110], "plain" => ["closed", false, 101], "tls" => ["closed", true, 101],
                 "tls-ran" => ["closed", true, 101], "tls-before" => ["closed", true, 99],
                 "once" => [nil, false, 101], "twice" => [nil, false, 101], "never" => [nil, false, 101] }
               .map { |token, (fault, tls, at)| Bench::Soak::Traffic::Outcome.new(kind: "receipt", token:, fault:, tls:, at:) }
    failures = Bench::Soak::Failures.new(outcomes, retirements: [100..106],
                                                   receipts: { "tls-ran" => 1, "once" => 1, "twice" => 2 })

    assert_equal [%w[after-grace], %w[tls]], [failures.cut.map(&:token), failures.crossed.map(&:token)]
    assert_equal(%w[in-grace long-after plain tls-ran tls-before], failures.unexplained.map { |text| text.split.first })
    assert_equal %w[twice never], failures.miscounted
  end
end
