# frozen_string_literal: true

require_relative "tables"

module Oncilla
  module Bench
    # The results for a terminal.
    # @api private
    class Text
      def initialize(results)
        @tables = Tables.new(results)
      end

      # Results may come from someone else's file, and must not control the terminal.
      def to_s = "#{parts.reject(&:empty?).join("\n\n").gsub(/[\p{C}&&[^\n\t]]/) { _1.dump.delete('"') }}\n"

      private

      def parts
        conditions = @tables.conditions.map { |name, text| "#{"#{name}:".ljust(9)} #{text}" }.join("\n")
        prose = [Tables::LEGEND, *@tables.warnings.map { |text| "Warning: #{text}" }, @tables.conclusion]
        [@tables.title, conditions, *@tables.points.map(&:to_s), *prose.map { Format.wrap(_1) },
         @tables.config.join("\n")]
      end
    end
  end
end
