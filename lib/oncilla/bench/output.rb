# frozen_string_literal: true

require "fileutils"
require "json"
require "tempfile"

require_relative "csv_export"
require_relative "page"

module Oncilla
  module Bench
    # The folder that keeps a benchmark's results.
    # @api private
    class Output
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
          replace(path("csv"), CsvExport.new(results).to_s)
          replace(path("html"), Page.new(results).to_s)
        end
      end

      private

      def path(extension) = File.join(@folder, "results.#{extension}")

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
