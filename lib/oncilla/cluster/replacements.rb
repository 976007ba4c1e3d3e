# frozen_string_literal: true

module Oncilla
  module Cluster
    # Chooses the worker to replace for an overdue request or for its memory. Both draw on one budget:
    # one replacement at a time, and then a pause that doubles while they repeat.
    # @api private
    class Replacements
      MIB = 1 << 20
      REMEDIES = { timeout: "If a dependency is down, a new worker will time out too.",
                   memory: "If the application needs this much, raise memory_limit." }.freeze

      # The worker that is being replaced.
      attr_reader :subject

      def initialize(settings, log:)
        @settings = settings
        @log = log
        @subject = @cause = nil
        @pause = 0
        @ended_at = -Float::INFINITY
      end

      # Call it only while no worker is booting or leaving, so that any earlier replacement is over.
      # Returns the worker to replace now, if any. The oldest goes first, so that none waits for ever.
      def choose(workers, now)
        conclude(now) if subject
        return if now < @ended_at + @pause

        if (worker = @subject = workers.find { |each| @cause = cause_of(each) })
          @log.warn("#{worker} #{problem(worker)}. Replacing it.")
          plan_pause(repeated: @pause.positive?)
        elsif now >= @ended_at + quiet_spell
          @pause = 0
        end
        worker
      end

      # :timeout or :memory, for the worker that is being replaced.
      def cause_for(worker) = (@cause if worker.equal?(subject))

      private

      def conclude(now)
        @subject = nil
        @ended_at = now
      end

      def cause_of(worker)
        if worker.handle.overdue.positive? then :timeout
        elsif too_large?(worker.handle.memory) then :memory
        end
      end

      def too_large?(bytes) = (limit = @settings.memory_limit) ? bytes > limit : false

      def problem(worker)
        return "has a request that outlasted request_timeout and its grace" if @cause == :timeout

        limit = @settings.memory_limit || 0
        excess = "uses #{mebibytes(worker.handle.memory)}, over memory_limit (#{mebibytes(limit)})"
        too_large?(worker.boot_memory) ? "#{excess}, and was over it from its boot. Raise the limit" : excess
      end

      def mebibytes(bytes) = "#{bytes.fdiv(MIB).ceil}MiB"

      def plan_pause(repeated:)
        @pause = [repeated ? @pause * 2 : @settings.replacement_pause, @settings.replacement_pause_limit].min
        @log.warn("Replacements repeat, so the next waits #{@pause}s. #{REMEDIES[@cause]}") if repeated
      end

      # A new worker cannot have an overdue request before a timeout and its grace have passed.
      def quiet_spell
        timeout = @settings.request_timeout
        (@pause * 2) + (timeout ? timeout.to_f + @settings.request_timeout_grace.to_f : 0)
      end
    end
  end
end
