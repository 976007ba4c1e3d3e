# frozen_string_literal: true

require_relative "../base/clock"

module Oncilla
  class Launcher
    # Carries out `idle_timeout`: asks for a stop once no worker has had a request for that long.
    # @api private
    class IdleWatch
      INTERVAL = 0.2

      def initialize(timeout, shared_state:, inbox:, log:)
        @timeout = timeout
        @shared_state = shared_state
        @inbox = inbox
        @log = log
        @served = nil
        @active_at = Clock.now
      end

      # How often `check` is due, or nil for never.
      def interval = (INTERVAL if @timeout)

      def check(slots)
        timeout = @timeout or return
        @active_at = Clock.now if active?(slots)
        return if Clock.now - @active_at < timeout

        @log.info("No request for #{timeout}s (idle_timeout)")
        @timeout = nil
        @inbox.post(:stop)
      end

      private

      def active?(slots)
        figures = slots.map { |slot| @shared_state.stats(slot) }
        before = @served
        @served = figures.map { |each| each[:requests] + each[:cache_hits] }
        @served != before || figures.any? { |each| (each[:busy] + each[:queued]).positive? } ||
          slots.any? { |slot| @shared_state.state(slot) != :serving }
      end
    end
  end
end
