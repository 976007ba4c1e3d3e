# frozen_string_literal: true

module Oncilla
  module Cluster
    # Decides whether a worker has had all the time that its phase allows.
    # @api private
    class Watchdog
      # A leaving worker keeps its own deadline, and needs a moment after it for its hooks and its exit.
      EXIT_MARGIN = 2

      def initialize(settings, now)
        @settings = settings
        @watching_since = @looked_at = now
      end

      # Called before each round. If the master has not run for a while, as in a paused container,
      # the workers may not have either, and their silence proves nothing.
      def look(now)
        @watching_since = now if now - @looked_at > (@settings.worker_timeout / 2.0) + 1
        @looked_at = now
      end

      # Returns what the worker failed to do, or nil.
      def problem(worker, now)
        elapsed = [worker.time_in_phase(now), now - @watching_since].min
        case worker.phase
        when :booting then overrun(elapsed - warm_up_time, "did not boot within", :worker_boot_timeout)
        when :serving then overrun([worker.handle.since_check_in, elapsed].min, "has not checked in for",
                                   :worker_timeout)
        when :leaving then overrun(elapsed - EXIT_MARGIN, "did not stop within", :worker_shutdown_timeout)
        end
      end

      private

      def warm_up_time = @settings.warm_up.any? ? @settings.warm_up_budget : 0

      def overrun(seconds, failure, setting)
        limit = @settings.public_send(setting)
        "#{failure} #{limit}s (#{setting})" if seconds > limit
      end
    end
  end
end
