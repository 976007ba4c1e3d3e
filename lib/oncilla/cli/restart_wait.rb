# frozen_string_literal: true

require "json" # Now, since root may not be root any more when it is first needed.

require_relative "../base/clock"
require_relative "../base/format"
require_relative "restart_status"

module Oncilla
  module CLI
    # Follows a restart to its end, for `oncillactl`.
    # @api private
    class RestartWait
      INTERVAL = 0.05

      # The timeout is for each stage, which the block gets as it begins.
      def initialize(status, timeout:, &on_stage)
        @status = status
        @timeout = timeout
        @on_stage = on_stage
      end

      # Before the restart is asked for. It waits for a server that is still starting, and would ignore a signal.
      def prepare
        first = Clock.poll(every: INTERVAL, within: @timeout) { @status.read }
        @earlier = (first || raise(RestartStatus::Unavailable, "it did not answer within #{@timeout}s"))[:number]
      end

      # Returns the release that serves. Raises Error, with the cause, unless that is the new one.
      def finish
        status = await_change(nil)
        while status[:state] == "running"
          @on_stage.call(Format.printable(status[:stage]))
          status = await_change(status)
        end
        return Format.printable(status[:release]) if status[:state] == "succeeded"

        raise Error, status.values_at(:stage, :cause).join("\n")
      rescue Control::Client::Absent
        raise Error, "the server has exited during its restart. See its log."
      end

      private

      # A new version may count from the start again, so any other number is a later restart.
      def await_change(last)
        changed = Clock.poll(every: INTERVAL, within: @timeout) do
          status = @status.read
          status if status && (last ? status != last : status[:number] != @earlier)
        end
        changed or raise Error, "the restart has #{last ? "made no progress" : "not begun"} within #{@timeout}s. " \
                                "It may still succeed: see the server's log, or raise --timeout."
      end
    end
  end
end
