# frozen_string_literal: true

require_relative "../table"

module Oncilla
  module Report
    class Advice
      # Advice for a terminal: what was measured, Amdahl's table, and what to do.
      # @api private
      class Text
        def initialize(advice)
          @advice = advice
          @evidence = advice.evidence
        end

        def to_s
          parts = [@evidence&.then { measurements(_1.current) }, @advice.law&.then { amdahl(_1) }, conclusion,
                   *@evidence&.then { warmth(_1.warmth) }, @evidence&.notes&.map { Format.wrap(_1) }&.join("\n")]
          "#{parts.compact.reject(&:empty?).join("\n\n")}\n"
        end

        private

        def measurements(tally)
          setup = tally.setup
          stall = format(", stall %.1f ms", tally.stall_ms) if setup.measured
          requests, workers, threads = { request: tally.requests, worker: setup.workers, thread: setup.threads }
                                       .map { |noun, number| Format.count(number, noun.to_s) }
          "#{requests} on #{workers} of #{threads}, #{setup.admission ? "with GVL admission" : "as a plain pool"}\n" +
            format("Means: queue %.1f ms%s, saturation %.2f", tally.queue_ms, stall, tally.saturation)
        end

        def amdahl(law)
          rows = @advice.table.map { |row| cells(law, row.fetch(:threads)) }
          title = "Amdahl's law for #{format("%g", (law.io_fraction * 100).round(2))}% I/O"
          limit = law.limit.finite? ? format("The limit is %.2f", law.limit) : "There is no limit"
          "#{Table.new(title, %w[Threads Speedup Gain], rows)}\n\n" \
            "#{limit}, and the law's answer is #{Format.count(law.threads, "thread")}."
        end

        def cells(law, threads)
          [threads, format("%.2f", law.speedup(threads)), threads == 1 ? "" : format("%.1f%%", law.gain(threads) * 100)]
        end

        def conclusion
          [shortage, action, Format.wrap(@advice.verdict.reason)].compact.join("\n")
        end

        def warmth(warmth)
          line = warmth.config_line
          paths = "These GET paths compute most. Check that replaying them changes nothing, and add `headers:` for " \
                  "any that need a login. In config/oncilla.rb:"
          [variables(warmth), (to_paste(paths, [line]) if line),
           ("For `warm_up` paths, give a JSON access log, since the GVL log has none." unless warmth.paths?),
           (if line || warmth.variables.any?
              "To compare: oncilla advise LOG --plan > plan.yml && oncilla bench plan.yml"
            end)]
        end

        def variables(warmth)
          given = warmth.variables
          heaps = "Garbage collection took #{Format.percent(warmth.gc_share)} of the CPU time, and heaps that start " \
                  "at their usual size need fewer collections after a deploy."
          reasons = [(heaps if given.keys.any?(/HEAP/)), ("YJIT is off." if given.keys.any?(/YJIT/))].compact
          to_paste("#{reasons.join(" ")} In the server's environment:", given.map { _1.join("=") }) if given.any?
        end

        def to_paste(text, lines) = [Format.wrap(text), "", *lines.map { |line| "  #{line}" }].join("\n")

        def shortage
          evidence = @evidence
          return unless evidence&.too_few? && @advice.law

          "Too few requests to judge: #{evidence.current.requests} of #{evidence.min_requests} (--min-requests). " \
            "What follows is a first hint."
        end

        def action
          threads = Format.count(@advice.threads.to_i, "thread")
          case @advice.verdict.name
          when :amdahl then "Use #{threads}."
          when :keep then "Stay at #{threads}."
          when :more_threads, :fewer_threads then "Try #{threads}."
          when :ceiling_binds then "Raise the ceiling to #{threads}."
          when :gvl_binds then "Run #{@advice.workers} workers."
          end
        end
      end
    end
  end
end
