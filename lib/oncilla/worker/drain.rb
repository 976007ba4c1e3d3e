# frozen_string_literal: true

require_relative "../base/clock"

module Oncilla
  module Worker
    # Waits for a stopping server's work: requests first, then WebSockets close, and then streams end.
    # The server cannot know whether a stream will end, so the only deadline is the caller's.
    # @api private
    class Drain
      INTERVAL = 0.01
      # So long before that deadline, streams give up their threads to any request that has not yet had one.
      LAST_CALL = 1
      private_constant :INTERVAL, :LAST_CALL

      # The block gives the streams that hold threads while requests are queued.
      def initialize(engine, hijacked_sockets, settings:, log:, &in_the_way)
        @engine = engine
        @hijacked_sockets = hijacked_sockets
        @settings = settings
        @log = log
        @in_the_way = in_the_way
        @waits_for_streams = true
        @last_call = Float::INFINITY
      end

      # Any thread. Cuts off every stream, from now on.
      def skip_streams
        @waits_for_streams = false
        @engine.close_streams
      end

      # Any thread. Cuts off what has had its time.
      def skip_older_than(seconds)
        @engine.cut_off_older(seconds)
        @hijacked_sockets.cut_off_responses(older_than: seconds).each { |title| @log.warn("Cut off #{title}") }
      end

      # Returns when nothing is left to wait for.
      def run
        timeout = @settings.worker_shutdown_timeout
        @last_call = Clock.now + [timeout - LAST_CALL, timeout / 2.0].max
        await { |requests, _streams| requests.zero? }
        close_websockets
        await { |requests, streams| requests.zero? && !streams_to_wait_for?(streams) }
      end

      private

      def close_websockets
        deadline = Clock.now + @settings.stream_shutdown_grace
        await { Clock.now >= deadline || !@hijacked_sockets.upgraded? }
        @hijacked_sockets.close_upgraded
      end

      def streams_to_wait_for?(streams) = @waits_for_streams && (streams.positive? || @hijacked_sockets.responses?)

      def await
        loop do
          requests, streams, idle = @engine.drain_counts
          return if yield(requests + idle, streams) # An idle connection may still bring a request.

          free_threads if Clock.now >= @last_call
          sleep INTERVAL
        end
      end

      def free_threads
        @last_call = Float::INFINITY
        @in_the_way.call.each do |stream|
          @log.warn("Cut off #{stream}, since requests were still waiting for its thread")
          stream.thread&.kill
        end
      end
    end
  end
end
