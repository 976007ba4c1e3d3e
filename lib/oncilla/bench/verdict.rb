# frozen_string_literal: true

require_relative "results"

module Oncilla
  module Bench
    # Which setups lead, at each point and over all of them. One with a failure never does.
    # @api private
    class Verdict
      def initialize(results)
        @results = results
        @cells = results.cells
        @goal = results.plan.fetch(:goal)
      end

      def figure = @goal == "rate" ? :rate : :"#{@goal}_ms"

      # The labels of the leader at a point and of those that tie with it.
      def leaders_at(point) = leaders(@cells.fetch(point).reject { _1.failures.any? }.to_h { [_1.label, _1[figure]] })

      # The same over all points.
      def overall = @overall ||= leaders(scores)

      # Of those that tie, the first among those that need least memory.
      def best
        memory = overall.to_h { |name| [name, cells_of(name).filter_map { |cell| cell[:pss_bytes].median }.max.to_f] }
        enough = memory.values.min.to_f * (100 + @results.plan.fetch(:noise)) / 100
        label, = memory.find { |_, bytes| bytes <= enough }
        @results.setups.find { |setup| setup.fetch(:label) == label }
      end

      def failed = @results.labels.select { |label| cells_of(label).any? { |cell| cell.failures.any? } }

      # For each setup, the geometric mean over the points in each repeat, so that every point weighs the same.
      def scores
        (@results.labels - failed).select { |label| cells_of(label).size == @cells.size }.to_h do |label|
          repeats = cells_of(label).flat_map(&:rows).group_by { |row| row.fetch(:repeat) }.values
          [label, Spread.new(repeats.map { |rows| geometric_mean(rows.filter_map { |row| row[figure] }) })]
        end
      end

      def to_h = { goal: @goal, best: best&.fetch(:label), leaders: overall, failed: }

      private

      def cells_of(label) = @cells.values.flatten.select { |cell| cell.label == label }

      # A repeat that was cut short has none.
      def geometric_mean(values) = (Math.exp(values.sum { Math.log(_1) } / values.size) if values.size == @cells.size)

      def leaders(spreads)
        ranked = spreads.select { |_, spread| spread.median }
                        .sort_by { |_, spread| spread.median.to_f * (@goal == "rate" ? -1 : 1) }
        _, first = ranked.first
        return [] unless first

        ranked.reject { |_, spread| spread.apart_from?(first, @results.plan.fetch(:noise)) }.map(&:first)
      end
    end
  end
end
