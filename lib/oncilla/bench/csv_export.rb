# frozen_string_literal: true

require "csv"

require_relative "results"

module Oncilla
  module Bench
    # The results as CSV, one row for each measurement.
    # @api private
    class CsvExport
      FAILURES = %i[connect read write timeout status unsent silence crash].freeze
      COLUMNS = [:setup, :server, :workers, :threads, :path, :concurrency, :arrival_rate, :repeat, :requests, :seconds,
                 :rate, *Results::LATENCIES.map { |name| :"#{name}_ms" }, :cpu_ms_per_request, :pss_bytes,
                 :load_cpus_used, :load_cpu_share].freeze
      # A spreadsheet would run it.
      FORMULA = /\A\s*[=+\-@]/

      def initialize(results)
        @results = results
        @setups = results.setups.to_h { |setup| [setup.fetch(:label), setup] }
      end

      def to_s
        headings = [*COLUMNS, *FAILURES.map { |kind| "failed_#{kind}" }]
        [headings, *@results.measurements.map { row(_1) }].map { |cells| CSV.generate_line(cells) }.join
      end

      private

      def row(measurement)
        values = @setups.fetch(measurement.fetch(:setup)).merge(measurement).values_at(*COLUMNS)
        [*values, *FAILURES.map { |kind| measurement.fetch(:failures).fetch(kind, 0) }].map do |value|
          value.is_a?(String) && value.match?(FORMULA) ? "'#{value}" : value
        end
      end
    end
  end
end
