# frozen_string_literal: true

require "terminal-table"

require_relative "tally"

module Bench
  module RealApp
    # Sets the servers' figures for one load against Puma's best, which is taken figure by figure.
    class Comparison
      PAGE_CLASSES = [nil, "light", "medium", "heavy"].freeze
      LABELS = { rate: "requests a second", megabytes: "PSS, MB", errors: "errors" }.freeze

      # `tallies` is subject => Tally.
      def initialize(tallies)
        @tallies = tallies
      end

      def to_s = [latency_table, server_table].join("\n\n")

      def add_to(report, scenario)
        oncilla = @tallies.find { |subject, _| subject.own? && subject.threads == scenario.threads }.last
        targets = scenario.targets.to_h { |name, bound| [name, Target.new(:ratio, name == :rate ? :>= : :<=, bound)] }
        targets.merge(errors: Target.new(:max, :<=, 0)).each do |name, target|
          samples = { "oncilla" => figure(oncilla, name), "puma" => best(name) }.transform_values { Samples.new([_1]) }
          report.add("#{scenario.name}: #{LABELS.fetch(name) { "#{name}, ms" }}", samples, target)
        end
      end

      private

      def latency_table
        rows = page_classes.product(@tallies.to_a).map do |page_class, (subject, tally)|
          [page_class || "all", subject, tally.outcomes(page_class).size,
           *Tally::LATENCIES.map { |name| cell(tally, name, page_class) }]
        end
        table(["Pages", "Server", "Requests", *Tally::LATENCIES], rows)
      end

      def server_table
        rows = @tallies.map do |subject, tally|
          [subject, cell(tally, :rate), cell(tally, :megabytes), tally.errors, tally.lateness.round(1)]
        end
        table(["Server", "Requests a second", "PSS, MB", "Errors", "Sent late by, p99"], rows)
      end

      def table(headings, rows) = Terminal::Table.new(headings:, rows:, style: { border: :markdown })

      def page_classes
        present = PAGE_CLASSES.select { |page_class| @tallies.values.first.outcomes(page_class).any? }
        present.compact.one? ? [nil] : present
      end

      def cell(tally, name, page_class = nil)
        value = figure(tally, name, page_class)
        { value: format("%.1f (%.2f)", value, value / best(name, page_class)), alignment: :right }
      end

      def figure(tally, name, page_class = nil)
        Tally::LATENCIES.include?(name) ? tally.latency(name, page_class) : tally.public_send(name)
      end

      def best(name, page_class = nil)
        values = @tallies.filter_map { |subject, tally| figure(tally, name, page_class) if subject.puma? }
        name == :rate ? values.max : values.min
      end
    end
  end
end
