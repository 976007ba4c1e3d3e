# frozen_string_literal: true

require_relative "../logging/backtraces"

module Oncilla
  module Worker
    # Carries out `force_shutdown_after`: interrupts the requests that hold up a drain, and kills those that go on.
    # @api private
    class ForcedStop
      # As in Puma.
      GRACE = 5

      def initialize(gateway, threads, settings:, log:)
        @gateway = gateway
        @threads = threads
        @settings = settings
        @log = log
      end

      # Runs beside the drain, whose end cuts it short.
      def run(after:)
        sleep after
        message = "the server is stopping, and force_shutdown_after (#{after}s) is over"
        @gateway.refuse_requests(ForcedShutdown.new(message))
        Backtraces.print(@log) if @settings.shutdown_debug == :on_force && @threads.busy.any?
        @threads.busy.each { |thread| thread.raise(ForcedShutdown, message) }
        sleep GRACE
        @threads.busy.each(&:kill)
      end
    end
  end
end
