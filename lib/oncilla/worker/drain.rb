# frozen_string_literal: true

require_relative "../base/clock"

module Oncilla
  module Worker
    # Waits for a stopping server's work: requests first, then WebSockets close, and then streams end.
    # The server cannot know whether a stream will end, so the only deadline is the caller's.
    # @api private
    class Drain
      INTERVAL = 0.01
      private_constant :INTERVAL

      def initialize(engine, hijacked_sockets, websocket_grace:)
        @engine = engine
        @hijacked_sockets = hijacked_sockets
        @websocket_grace = websocket_grace
        @waits_for_streams = true
      end

      # Any thread. Cuts off every stream, from now on.
      def skip_streams
        @waits_for_streams = false
        @engine.close_streams
      end

      # Returns when nothing is left to wait for.
      def run
        await { |requests, _streams| requests.zero? }
        deadline = Clock.now + @websocket_grace
        await { Clock.now >= deadline || !@hijacked_sockets.upgraded? }
        @hijacked_sockets.close_upgraded
        await { |requests, streams| requests.zero? && !streams_to_wait_for?(streams) }
      end

      private

      def streams_to_wait_for?(streams) = @waits_for_streams && (streams.positive? || @hijacked_sockets.responses?)

      def await
        loop do
          requests, streams, idle = @engine.drain_counts
          return if yield(requests + idle, streams) # An idle connection may still bring a request.

          sleep INTERVAL
        end
      end
    end
  end
end
