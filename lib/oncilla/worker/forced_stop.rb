# frozen_string_literal: true

require_relative "../logging/backtraces"

module Oncilla
  module Worker
    # `force_shutdown_after`: interrupts the requests that hold up a drain, and kills those that go on.
    # @api private
    class ForcedStop
      # As in Puma.
      GRACE = 5

      def initialize(settings, gateway:, threads:, log:)
        @settings = settings
        @gateway = gateway
        @threads = threads
        @log = log
      end

      # Returns a thread to kill at the drain's end, or nil.
      def start
        after = @settings.force_shutdown_after
        Thread.new { run(after) }.tap { |thread| thread.name = "oncilla forced stop" } unless after.is_a?(Symbol)
      rescue ThreadError => e
        @log.warn("force_shutdown_after cannot be kept: #{e.message}")
        nil
      end

      private

      def run(after)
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
