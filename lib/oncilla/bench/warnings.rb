# frozen_string_literal: true

module Oncilla
  module Bench
    # What makes results less sure than they look.
    # @api private
    class Warnings
      BUSY = 0.9
      # Of the processors that it shares with the server.
      GREEDY = 0.1
      # With fewer, wrk's own pause between requests could explain an empty connection.
      MANY_CONNECTIONS = 10
      # By the method that finds it in a cell.
      FINDINGS = {
        limited?: "The load tool was the bottleneck for %s. Those may be faster than shown: give it more --load-cpus.",
        competed?: "The load tool competed for processors with %s. Part them with --server-cpus and --load-cpus.",
        starved?: "Most connections got no answer from %s for a long time, and wrk's latencies leave them out.",
        short_of_users?: "Users ran out below the rate for %s. Unless it is overloaded, raise --concurrency.",
        short_of_requests?: "A measurement of %s holds fewer requests than were asked for. Raise --seconds."
      }.freeze

      def initialize(results)
        @results = results
        @plan = results.plan
      end

      def to_a
        cells = @results.cells.values.flatten
        findings = FINDINGS.filter_map do |test, text|
          labels = cells.select { |cell| send(test, cell) }.map(&:label).uniq
          format(text, labels.join("; ")) if labels.any?
        end
        [("The benchmark ended early, so some measurements are missing." unless @results.complete?),
         ("One repeat cannot show the noise. Use --repeats 3 before you trust a small lead." if single?),
         *findings].compact
      end

      private

      def single? = @results.measurements.all? { |row| row.fetch(:repeat) == 1 }

      def limited?(cell) = cell[:load_cpu_share].median.to_f >= BUSY

      def competed?(cell)
        available = @plan[:contested_processors] or return false
        load = cell[:load_cpus_used].median.to_f
        load >= GREEDY * available && per_second(cell, :cpu_ms_per_request) + load >= BUSY * available
      end

      # By Little's law, the rate times the mean latency is the number of connections that are being served.
      def starved?(cell)
        concurrency, paced = cell.rows.fetch(0).values_at(:concurrency, :arrival_rate)
        return false if paced || @plan[:think].to_f.positive? || concurrency < MANY_CONNECTIONS

        cell.failures.empty? && !limited?(cell) && per_second(cell, :mean_ms) < concurrency / 3.0
      end

      def short_of_users?(cell) = cell.failures.key?(:unsent)

      def short_of_requests?(cell) = cell[:requests].values.any? { |count| count < @plan[:requests].to_i }

      def per_second(cell, milliseconds) = cell[milliseconds].median.to_f * cell[:rate].median.to_f / 1000
    end
  end
end
