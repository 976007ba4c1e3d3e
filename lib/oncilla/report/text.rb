# frozen_string_literal: true

require_relative "tables"

module Oncilla
  module Report
    # The report for a terminal.
    # @api private
    class Text
      WIDEST_ROUTE = 48

      def initialize(analysis, top:)
        @analysis = analysis
        @tables = Tables.new(analysis, top:)
      end

      def to_s
        overall = [@tables.bands, @tables.routes, @tables.thread_counts].map { |table| draw(table, table.title) }
        by_route = @tables.route_bands.map { |table| draw(table, "Bands of #{table.title}") }
        prose = [*@analysis.notes.map { |note| "Note: #{note}" }, Tables::LEGEND].map { |text| Format.wrap(text) }
        "#{[summary, *prose, *overall, *by_route].compact.join("\n\n")}\n"
      end

      private

      def summary
        [@tables.period, "", *Format.columns(@tables.summary.to_a).map { |line| " #{line}" }].join("\n")
      end

      def draw(table, title)
        rows = table.rows.map { |name, *figures| [shorten(name.to_s), *figures] }
        Table.new(title, table.headings, rows).to_s if rows.any?
      end

      # Routes differ at either end. The title of a route's bands has all of it.
      def shorten(route)
        half = (WIDEST_ROUTE - 3) / 2
        route.size > WIDEST_ROUTE ? "#{route[0, half]}...#{route[-half..]}" : route
      end
    end
  end
end
