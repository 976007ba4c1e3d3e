# frozen_string_literal: true

require "json"

require_relative "../base/errors"
require_relative "../base/files"
require_relative "spread"

module Oncilla
  module Bench
    # Every measurement of a benchmark, and what is needed to read them. docs/api.md gives the stored form.
    # @api private
    class Results
      FORMAT = "oncilla-bench"
      VERSION = 1
      LATENCIES = %i[mean stdev p50 p75 p95 p99 max].freeze
      # Where a setup was measured.
      Point = Struct.new(:path, :concurrency, :arrival_rate)

      class << self
        def blank(**description)
          new({ format: FORMAT, version: VERSION, complete: false, **description, measurements: [] })
        end

        def read(path)
          data = JSON.parse(Files.read_text(path), symbolize_names: true)
          check(data, path)
          new(data)
        rescue SystemCallError => e
          raise Error, "cannot read #{path}: #{SystemError.reason(e)}."
        rescue JSON::ParserError, EncodingError => e
          raise Error, "#{path} is not whole JSON: #{e.message.scrub[0, 80]}"
        end

        private

        def check(data, path)
          case data
          in { format: FORMAT, version: Integer => version } if version > VERSION
            raise Error, "#{path} has format version #{version}, and this Oncilla reads up to #{VERSION}. Update it."
          in { format: FORMAT, version: 1, title: String, software: Hash, machine: Hash } if whole?(data) then nil
          else raise Error, "#{path} does not hold the results of `oncilla bench`. Name a results.json that it wrote."
          end
        end

        def whole?(data)
          (data in { plan: { goal: String, noise: Integer }, setups: Array, measurements: Array }) &&
            data[:setups].all? { |setup| setup in { label: String, config: Array } } &&
            data[:measurements].all? { _1 in { setup: String, repeat: Integer, rate: Numeric, failures: Hash } } &&
            (data[:measurements].map { |row| row[:setup] } - data[:setups].map { |setup| setup[:label] }).empty?
        end
      end

      def initialize(data)
        @data = data
      end

      def title = @data[:title]
      def started_at = @data[:started_at]
      def plan = @data[:plan]
      def software = @data[:software]
      def machine = @data[:machine]
      def setups = @data[:setups]
      def measurements = @data[:measurements]

      def complete? = @data[:complete]

      def add(**measurement) = measurements << measurement

      def finish = tap { @data[:complete] = true }

      def labels = setups.map { |setup| setup.fetch(:label) }

      # For each point, the cells of the setups that were measured there, in the plan's order.
      def cells
        by_point = measurements.group_by { |row| Point.new(*row.values_at(:path, :concurrency, :arrival_rate)) }
        by_point.transform_values do |rows|
          by_setup = rows.group_by { |row| row.fetch(:setup) }
          (labels & by_setup.keys).map { |label| Cell.new(label, by_setup.fetch(label)) }
        end
      end

      def to_h = @data
    end

    # The measurements of one setup at one point.
    # @api private
    class Cell
      attr_reader :label, :rows

      def initialize(label, rows)
        @label = label
        @rows = rows
      end

      def [](figure) = Spread.new(rows.map { |row| row[figure] })

      # The totals of all repeats, by kind.
      def failures
        pairs = rows.flat_map { |row| row.fetch(:failures).to_a }
        pairs.group_by(&:first).transform_values { |same_kind| same_kind.sum(&:last) }
      end
    end
  end
end
