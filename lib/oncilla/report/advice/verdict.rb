# frozen_string_literal: true

require_relative "../../base/format"

module Oncilla
  module Report
    class Advice
      # What to change, as PlainPool or Admission finds it.
      # The name is a Symbol for scripts, and the reason is for people. A count is nil where there is none to advise.
      Verdict = Struct.new(:name, :threads, :workers, :reason, keyword_init: true)

      # Checks Amdahl's count against stall, which is what a plain pool's requests pay for each further thread.
      # @api private
      class PlainPool
        # Stall within this share of the goal is not worth a deploy.
        TOLERANCE = 0.1

        # `stalls` holds the stall that the log shows for other thread counts.
        def initialize(tally, law, stalls:, goal_ms:)
          @threads = tally.setup.threads
          @stall = tally.stall_ms
          @best = law.threads
          @stalls = stalls
          @goal = goal_ms
        end

        def verdict
          return over_goal if too_much?(@stall)
          return advise(@threads, "is near enough to") if @stall >= @goal * (1 - TOLERANCE)
          return room_to_grow if @threads < @best
          return advise(@threads, "is within", "Amdahl's law gives the same count.") if @threads == @best

          advise(@best, "is within", "Each thread past #{@best} adds under 5% to the throughput, so the app can " \
                                     "spare them, with their memory and database connections.")
        end

        private

        def too_much?(stall) = stall > @goal * (1 + TOLERANCE)

        def over_goal
          if @threads == 1
            return advise(1, "is over", "With one thread, what holds the GVL is a background thread of the app.")
          end

          advise([@threads - 1, @best].min, "is over", "Record a new log after the change.")
        end

        def room_to_grow
          too_many = ((@threads + 1)..@best).find { |count| too_much?(stall_at(count)) }
          return advise(@best, "is within", "That leaves room for Amdahl's count.") unless too_many

          verb = @stalls.key?(too_many) ? "was" : "would be"
          advise(too_many - 1, "is within", "With #{too_many} threads it #{verb} about #{stall_at(too_many).round} ms.")
        end

        # Unless it was measured, stall is taken to grow with the number of other threads.
        def stall_at(count) = @stalls.fetch(count) { @threads == 1 ? @stall : @stall * (count - 1) / (@threads - 1) }

        def advise(threads, relation, more = nil)
          name = %i[keep more_threads fewer_threads].fetch((threads <=> @threads).to_i)
          finding = "A mean stall of #{@stall.round} ms #{relation} the goal of #{format("%g", @goal)} ms."
          Verdict.new(name:, threads:, reason: [finding, more].compact.join(" "))
        end
      end

      # With admission on, requests wait in the queue and hardly stall. This finds what they wait for.
      # @api private
      class Admission
        # Queues grow steeply above this saturation.
        SATURATION_GOAL = 0.7
        # The ceiling binds if it alone accounts for this share of the queue time. It is under a half, since threads
        # cost less than workers.
        BINDING_SHARE = 1 / 3.0
        # On average, 1 / (1 - I/O) requests keep the GVL busy. Bursts need more.
        BURST = 2
        # Near 100% I/O that count has no bound, and the database may be what is slow.
        LARGEST_STEP = 4
        # From here on, saturation no longer tells how much demand there is.
        FULL = 0.95

        def initialize(tally, goal_ms:)
          @tally = tally
          @threads = tally.setup.threads
          @workers = tally.setup.workers
          @goal = goal_ms
        end

        def verdict
          return keep if @tally.queue_ms <= @goal

          @tally.ceiling_share >= BINDING_SHARE ? raise_ceiling : add_workers
        end

        private

        def keep
          if @tally.saturation > SATURATION_GOAL
            warning = " At a saturation of #{saturation}, little more traffic fits."
          end
          Verdict.new(name: :keep, threads: @threads, workers: @workers,
                      reason: "Nothing binds: #{queue_against_goal("within")}.#{warning}")
        end

        def raise_ceiling
          threads = (BURST / (1 - @tally.io_fraction.to_f)).clamp(@threads + 1, @threads * LARGEST_STEP).round
          Verdict.new(name: :ceiling_binds, threads:, workers: @workers,
                      reason: "The thread ceiling binds: #{queue_against_goal("over")}, and for " \
                              "#{Format.percent(@tally.ceiling_share)} of that time the GVL was free. Raise the " \
                              "database pool to #{threads} with it, since a wait for a connection looks like I/O.")
        end

        def add_workers
          workers = [(@workers * @tally.saturation / SATURATION_GOAL).round(6).ceil, @workers + 1].max
          Verdict.new(name: :gvl_binds, threads: @threads, workers:,
                      reason: "The GVL binds: #{queue_against_goal("over")}, and for " \
                              "#{Format.percent(1 - @tally.ceiling_share)} of that time the GVL was taken. Give " \
                              "each worker a processor, or else run #{format("%g", workers.fdiv(@workers).round(2))} " \
                              "times the replicas. #{outlook(workers)}")
        end

        def outlook(workers)
          return "At a saturation of #{saturation} demand may be higher still, so measure again." if full?

          "Saturation should fall from #{saturation} to about #{(@tally.saturation * @workers / workers).round(2)}."
        end

        def full? = @tally.saturation >= FULL

        def queue_against_goal(relation)
          "requests queue for #{@tally.queue_ms.round} ms, #{relation} the goal of #{format("%g", @goal)} ms"
        end

        def saturation = format("%.2f", @tally.saturation)
      end
    end
  end
end
