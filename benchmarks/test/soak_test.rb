# frozen_string_literal: true

require_relative "../support/bench"
require_relative "../soak/trial"
require "minitest/autorun"
require_relative "../../test/support/expected_skips"

# Plants faults that the soak looks for, and expects each to be found. It needs k6, and takes about two minutes.
class SoakTest < Minitest::Test
  # Each worker is killed 8 s into its first term. Every restart leaks a descriptor and leaves a file. One URL
  # has a wrong byte.
  FAULTS = <<~'RUBY'
    before_worker_boot do |index|
      first = File.join(ENV.fetch("TMPDIR"), "booted-#{index}")
      Thread.new { sleep(8) && Process.kill("KILL", Process.pid) } unless File.exist?(first)
      File.write(first, "")
    end
    after_worker_fork { ($pipes ||= []) << IO.pipe }
    before_worker_boot do
      Bench::Soak::Marks.prepend(Module.new do
        def call(env) = super.tap { |answer| answer[2] = [answer[2].join.sub(/\h/, "x")] if env["QUERY_STRING"] == "mark=shared-7" }
      end)
    end
  RUBY
  PAGES = [{ path: "/", status: 200, text: "</html>" }, { path: "/up", status: 200, text: "green" }].freeze

  def test_finds_crashes_and_leaks
    result = nil
    capture_io do
      Bench::RailsExample.prepare do |app|
        result = Bench::Soak::Trial.new(app.merge(pages: PAGES), seconds: 40, restart_every: 25, config: FAULTS).run
      end
    end

    assert_equal ["Counters that disagree", "Descriptors left over", "Temporary files left over",
                  "Unexpected lines in the log", "Unexplained failures"],
                 result.findings.select { |_, findings| findings.any? }.keys.sort
    assert_match(/^shared-\d+.*: wrong body$/, result.findings.fetch("Unexplained failures").join("\n"))
    refute_predicate result.gauges.add_to(Bench::Report.new("", {})), :met?
  end

  def test_a_retirement_explains_only_what_the_manual_says_of_it
    outcomes = { "in-time" => ["socket", "cut", 102], "long-after" => ["socket", "cut", 110],
                 "stream" => ["stream", "cut", 102], "once" => ["receipt", nil, 101],
                 "twice" => ["receipt", nil, 101], "never" => ["receipt", nil, 101] }
               .map { |token, (kind, fault, at)| Bench::Soak::Traffic::Outcome.new(kind:, token:, fault:, at:) }
    failures = Bench::Soak::Failures.new(outcomes, retirements: [100..106], receipts: { "once" => 1, "twice" => 2 })

    assert_equal %w[in-time], failures.cut.map(&:token)
    assert_equal(%w[long-after stream], failures.unexplained.map { |text| text.split.first })
    assert_equal %w[twice never], failures.miscounted
  end
end
