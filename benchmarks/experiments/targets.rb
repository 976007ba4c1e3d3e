# frozen_string_literal: true

require "oncilla/bench/verdict"

module Bench
  # What each experiment must show. A method has the name of its plan, and gives Findings.
  class ExperimentTargets
    # A figure with its bound.
    Finding = Struct.new(:text, :value, :comparison, :bound) do
      def met? = value.public_send(comparison, bound)

      def to_a = [text, value.round(2), "#{comparison} #{bound}", met? ? "met" : "MISSED"]
    end

    def initialize(results)
      @results = results
      @cells = results.cells
    end

    def for(name)
      failures = @cells.values.flatten.select { own?(_1) }.sum { |cell| cell.failures.values.sum }
      [Finding.new("Oncilla's failures", failures, :==, 0), *send(name)]
    end

    private

    def up_production
      ["2 workers, 5 threads", "1 worker, 10 threads"].map do |size|
        Finding.new("p95 / Puma's, #{size}", ratio(:p95_ms, "oncilla, #{size}", "puma, #{size}"), :<=, 1)
      end
    end
    alias up_development up_production

    def search
      paths = @cells.group_by { |point, _| point.path }.transform_values { |pairs| pairs.map(&:last) }
      mix = paths.delete("mix")
      [*paths.flat_map do |path, levels|
         [Finding.new("Rate / the better peer's, #{path}", against_best(levels, :rate, :max), :>=, 1),
          Finding.new("Mean / the better peer's, #{path}", against_best(levels, :mean_ms, :min), :<=, 1)]
       end,
       Finding.new("p95 / the better peer's, mix", against_best(mix, :p95_ms, :min), :<, 1),
       Finding.new("Memory / Unicorn's, mix", ratio(:pss_bytes, "oncilla", "unicorn", mix.last), :<, 1)]
    end

    def million
      [Finding.new("Rate / Puma's", ratio(:rate, "oncilla", "puma"), :>=, 4),
       Finding.new("Rate / the fastest peer's", against_best(@cells.values, :rate, :max), :>=, 1.15)]
    end

    def fixed = [Finding.new("Rate / Bun's, fixed", ratio(:rate, "oncilla", "bun"), :>=, 0.9)]

    def cached = [Finding.new("Rate / Bun's", ratio(:rate, "oncilla", "bun"), :>, 1)]

    def latency = [Finding.new("Mean / Puma's", against_best(@cells.values, :mean_ms, :min), :<=, 1)]

    def reuse_port
      growth = ratio(:cpu_ms_per_request, "oncilla, 2 workers", "oncilla, 1 worker")
      [Finding.new("CPU a request, two workers / one", growth, :<, 1.1)]
    end

    def proxy = [Finding.new("Rate / Falcon's", ratio(:rate, "oncilla", "falcon"), :>=, 0.9)]

    def own?(cell) = cell.label.start_with?("oncilla")

    def ratio(figure, first, second, cells = @cells.values.first)
      [first, second].map { |prefix| cells.find { _1.label.start_with?(prefix) }[figure].median }.reduce(:/)
    end

    # The geometric mean over the levels of load, with the better peer chosen anew at each.
    def against_best(levels, figure, better)
      ratios = levels.map do |cells|
        (own,), peers = cells.partition { own?(_1) }
        own[figure].median / peers.map { |cell| cell[figure].median }.public_send(better)
      end
      ratios.reduce(:*)**(1.0 / ratios.size)
    end
  end
end
