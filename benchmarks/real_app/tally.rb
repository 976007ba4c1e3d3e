# frozen_string_literal: true

module Bench
  module RealApp
    # One server's figures over all the rounds of a load. Requests are pooled, as a round has too few for a p99.
    class Tally
      LATENCIES = %i[mean p50 p90 p99 max].freeze

      attr_reader :megabytes

      def initialize
        @rounds = []
        @megabytes = 0
      end

      def add(result, bytes)
        @rounds << result
        @megabytes = [@megabytes, bytes / 1e6].max
      end

      def outcomes(page_class = nil)
        @rounds.flat_map(&:outcomes).select { |outcome| page_class.nil? || outcome.page_class == page_class }
      end

      # In milliseconds.
      def latency(name, page_class = nil)
        values = outcomes(page_class).map(&:milliseconds)
        return values.sum / values.size if name == :mean

        percentile(values, { p50: 50, p90: 90, p99: 99, max: 100 }.fetch(name))
      end

      def rate = outcomes.size / @rounds.sum(&:seconds)

      def errors = outcomes.count(&:fault)

      # Nearly all requests were sent within this many milliseconds of their time.
      def lateness = percentile(outcomes.map(&:lateness), 99)

      private

      def percentile(values, percent) = values.sort.fetch((values.size * percent / 100.0).ceil - 1)
    end
  end
end
