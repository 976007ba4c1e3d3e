# frozen_string_literal: true

require_relative "advice/evidence"
require_relative "advice/percentage"
require_relative "advice/text"
require_relative "advice/verdict"
require_relative "amdahl"
require_relative "reader"

module Oncilla
  module Report
    # How many threads and workers an app should have. docs/scheduling.md gives the verdicts.
    #
    #   Advice.for_percentage("45%").threads # => 4
    #   puts Advice.for_log(Reader.new(["log/gvl"]), stall_goal_ms: 50)
    class Advice
      # @api private
      STALL_GOAL_MS = 75
      # @api private
      QUEUE_GOAL_MS = 20
      # @api private
      MIN_REQUESTS = 1000

      # The table goes so far past the answer, to show the gain falling off.
      SPARE_ROWS = 2
      FEWEST_ROWS = 5
      private_constant :SPARE_ROWS, :FEWEST_ROWS

      class << self
        # Takes a number from 0 to 100, or text such as "45%".
        def for_percentage(percentage)
          law = Amdahl.new(Percentage.new.parse(percentage))
          reason = "No further thread adds #{(Amdahl::WORTHWHILE_GAIN * 100).round}% to the throughput."
          new(law, Verdict.new(name: :amdahl, threads: law.threads, reason:))
        end

        # Judges the settings under which the log's newest request was served.
        def for_log(reader, stall_goal_ms: STALL_GOAL_MS, queue_goal_ms: QUEUE_GOAL_MS, min_requests: MIN_REQUESTS)
          evidence = Evidence.new(reader, min_requests:)
          tally = evidence.current
          law = tally.io_fraction&.then { |fraction| Amdahl.new(fraction) }
          return new(nil, unmeasured, evidence) unless law
          return new(law, Admission.new(tally, goal_ms: queue_goal_ms).verdict, evidence) if tally.setup.admission

          new(law, PlainPool.new(tally, law, stalls: evidence.stalls, goal_ms: stall_goal_ms).verdict, evidence)
        end

        private

        def unmeasured
          Verdict.new(name: :unmeasured,
                      reason: "Ruby 3.1 cannot tell waiting for I/O from waiting for the GVL, so this log has no I/O " \
                              "percentage and no stall, and no thread count follows from it. Record a log on Ruby " \
                              "3.2 or later, or give an I/O percentage that you know.")
        end
      end

      # The law is nil for a log from Ruby 3.1.
      attr_reader :law, :verdict

      # @api private
      attr_reader :evidence

      # @api private
      def initialize(law, verdict, evidence = nil)
        @law = law
        @verdict = verdict
        @evidence = evidence
      end

      def threads = verdict.threads

      def workers = verdict.workers

      # Whether the log had too few requests for the advice to be trusted.
      def too_few_requests? = evidence&.too_few? || false

      # Amdahl's law from one thread up. A gain of 0.29 is 29% more throughput than the row before.
      def table
        law = self.law or return []
        (1..[law.threads + SPARE_ROWS, FEWEST_ROWS].max).map do |count|
          { threads: count, speedup: law.speedup(count).round(4), gain: law.gain(count).round(4) }
        end
      end

      def to_h
        { threads:, workers:, verdict: verdict.name, reason: verdict.reason, too_few_requests: too_few_requests?,
          **law_figures, table:, log: evidence&.current&.to_h, warmth: evidence&.warmth&.to_h,
          notes: evidence&.notes || [] }
      end

      def to_s = Text.new(self).to_s

      private

      def law_figures
        { io_percentage: law&.then { (_1.io_fraction * 100).round(2) }, amdahl_threads: law&.threads,
          limit: law&.limit&.then { _1.round(4) if _1.finite? } }
      end
    end
  end
end
