# frozen_string_literal: true

require_relative "../report/table"
require_relative "results"
require_relative "verdict"
require_relative "warnings"

module Oncilla
  module Bench
    # The results in words and rounded figures, for the terminal and the page alike.
    # @api private
    class Tables
      HEADINGS = ["Setup", "Rate", "±", "Mean", "SD", "p50", "p75", "p95", "±", "p99", "Max", "CPU", "PSS", "Failures",
                  "Verdict"].freeze
      LEGEND = "Figures are medians of the repeats, and ± is half their range. Rate is answers a second, " \
               "latencies and CPU are milliseconds a request, and PSS is MiB. Failures are totals."
      GOALS = { "rate" => "rate", "mean" => "mean latency", "p95" => "p95 latency", "p99" => "p99 latency" }.freeze

      def initialize(results)
        @results = results
        @cells = results.cells
        @verdict = Verdict.new(results)
      end

      def title = @results.title

      def points(chosen = @cells.keys)
        @cells.slice(*chosen).map do |point, cells|
          leaders = @verdict.leaders_at(point)
          Report::Table.new(describe(point), HEADINGS, cells.map { |cell| row(cell, leaders) })
        end
      end

      def warnings = Warnings.new(@results).to_a

      def conditions
        { "Method" => method_summary, "Software" => @results.software.map { |pair| pair.join(" ") }.join(", "),
          "Hardware" => hardware, "Started" => @results.started_at.to_s }
      end

      def conclusion
        best = @verdict.best or return "No setup wins: none was measured everywhere without a failure."
        label = best.fetch(:label)
        tied = @verdict.overall - [label]
        ["Best #{GOALS[@results.plan.fetch(:goal)]}#{" over all loads" if @cells.size > 1}: #{label}.",
         ("It ties with #{tied.join("; ")}, and none needs clearly less memory." if tied.any?),
         ("Left out for failures: #{@verdict.failed.join("; ")}." if @verdict.failed.any?)].compact.join(" ")
      end

      def config
        best = @verdict.best or return []
        pool = best[:rails_max_threads] if @results.software.keys.map(&:to_s).include?("railties")
        remark = [best[:config_file], ("with RAILS_MAX_THREADS=#{pool}" if pool)].compact.join(", ")
        [*("# #{remark}" unless remark.empty?), *best.fetch(:config)]
      end

      # For a terminal. Results may come from someone else's file, and must not control it.
      def to_s = "#{paragraphs.reject(&:empty?).join("\n\n").gsub(/[\p{C}&&[^\n\t]]/) { _1.dump.delete('"') }}\n"

      private

      def paragraphs
        heading = conditions.map { |name, text| "#{"#{name}:".ljust(9)} #{text}" }.join("\n")
        prose = [LEGEND, *warnings.map { |text| "Warning: #{text}" }, conclusion]
        [title, heading, *points.map(&:to_s), *prose.map { Format.wrap(_1) }, config.join("\n")]
      end

      def describe(point)
        think = @results.plan[:think].to_f
        [point.path, ("#{point.arrival_rate} a second" if point.arrival_rate),
         Format.count(point.concurrency, point.arrival_rate || think.positive? ? "user" : "connection"),
         (format("thinking %g s", think) if think.positive?)].compact.join(", ")
      end

      def row(cell, leaders)
        figures = %i[rate mean_ms stdev_ms p50_ms p75_ms p95_ms p99_ms max_ms cpu_ms_per_request].flat_map do |name|
          [number(cell[name].median), *(Format.percent(cell[name].share) if %i[rate p95_ms].include?(name))]
        end
        failures = cell.failures.map { |kind, count| "#{number(count)} #{kind}" }
        [cell.label, *figures, number(cell[:pss_bytes].median&.fdiv(1 << 20)),
         failures.any? ? failures.join(", ") : "0", verdict_of(cell, leaders)].compact
      end

      def verdict_of(cell, leaders)
        return "failed" if cell.failures.any?
        return "" unless leaders.include?(cell.label)

        leaders.one? ? "best" : "tie"
      end

      def number(value)
        return Format::NONE unless value
        return Format.thousands(value.round) if value >= 99.95 || value.is_a?(Integer)

        format("%#.3g", value)
      end

      def method_summary
        plan = @results.plan
        length = plan[:requests] ? "#{plan[:seconds]} s or #{number(plan[:requests])} requests" : "#{plan[:seconds]} s"
        ["#{plan[:repeats]} × #{length} after #{plan[:warmup]} s of warm-up", "#{plan[:environment]} mode",
         ("server on CPU #{plan[:server_cpus]}" if plan[:server_cpus]),
         ("load on CPU #{plan[:load_cpus]}" if plan[:load_cpus])].compact.join(", ")
      end

      def hardware
        model, processors, memory, system = @results.machine.values_at(:model, :processors, :memory_bytes, :system)
        [model, "#{processors} CPUs", ("#{memory.fdiv(1 << 30).round} GiB" if memory), system].compact.join(", ")
      end
    end
  end
end
