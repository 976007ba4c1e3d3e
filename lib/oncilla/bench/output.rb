# frozen_string_literal: true

require "csv"
require "fileutils"
require "json"
require "tempfile"

require_relative "page"

module Oncilla
  module Bench
    # The folder that keeps a benchmark's results, as JSON, CSV and a page.
    # @api private
    class Output
      # The CSV has a row for each measurement.
      FAILURES = %i[connect read write timeout status unsent silence crash].freeze
      COLUMNS = [:setup, :server, :workers, :threads, :path, :concurrency, :arrival_rate, :repeat, :requests, :seconds,
                 :rate, *Results::LATENCIES.map { |name| :"#{name}_ms" }, :cpu_ms_per_request, :pss_bytes,
                 :load_cpus_used, :load_cpu_share].freeze
      # A spreadsheet would run it.
      FORMULA = /\A\s*[=+\-@]/

      # Fails now, and not after an hour of measuring. `source` is the file that the results come from, if any.
      def initialize(folder, source: nil)
        @folder = folder
        writing { FileUtils.mkdir_p(folder) && Tempfile.create("probe", folder) { nil } }
        return if !File.exist?(path("json")) || (source && File.identical?(source, path("json")))

        raise Error, "#{path("json")} holds earlier results. Move it, or name another --out."
      end

      def paths = %w[json csv html].map { |extension| path(extension) }

      # The JSON goes first: the others can be made again from it.
      def write(results)
        writing do
          replace(path("json"), "#{JSON.pretty_generate(results.to_h.merge(verdict: Verdict.new(results).to_h))}\n")
          replace(path("csv"), csv(results))
          replace(path("html"), Page.new(results).to_s)
        end
      end

      private

      def path(extension) = File.join(@folder, "results.#{extension}")

      def csv(results)
        setups = results.setups.to_h { |setup| [setup.fetch(:label), setup] }
        rows = results.measurements.map { |measurement| csv_row(setups.fetch(measurement[:setup]).merge(measurement)) }
        [[*COLUMNS, *FAILURES.map { |kind| "failed_#{kind}" }], *rows].map { |cells| CSV.generate_line(cells) }.join
      end

      def csv_row(values)
        [*values.values_at(*COLUMNS), *FAILURES.map { |kind| values.fetch(:failures).fetch(kind, 0) }].map do |value|
          value.is_a?(String) && value.match?(FORMULA) ? "'#{value}" : value
        end
      end

      def replace(path, text)
        File.binwrite("#{path}.new", text)
        File.rename("#{path}.new", path)
      end

      def writing
        yield
      rescue SystemCallError => e
        raise Error, "cannot write to #{@folder}: #{SystemError.reason(e)}. Name another folder with --out."
      end
    end
  end
end
