# frozen_string_literal: true

require_relative "hijack"

module Oncilla
  module Rack
    # Follows what outlasts its request: it counts hijacked sockets, and calls the `on_close` blocks of streams. Its
    # thread sleeps while there are none.
    # @api private
    class StreamWatcher
      INTERVAL = 0.2

      attr_reader :hijacked_sockets

      def initialize(log:)
        @log = log
        @added = Queue.new
        @callbacks = []
        @hijacked_sockets = HijackedSockets.new { wake }
      end

      # Any thread.
      def watch(stream, callback) = @added << [stream, callback]

      # Never returns.
      def run(engine)
        loop do
          take_added
          counts = @hijacked_sockets.counts
          engine.count_hijacked(counts.fetch(0), counts.fetch(1))
          @hijacked_sockets.each_ended { |ticket| engine.return_ticket(ticket) }
          announce_ends
          @callbacks.empty? && counts.all?(&:zero?) ? take(@added.pop) : sleep(INTERVAL)
        end
      end

      private

      def wake = @added << nil

      def take(entry) = (@callbacks << entry if entry)

      def take_added = @added.size.times { take(@added.pop) }

      def announce_ends
        ended, @callbacks = @callbacks.partition { |stream, _| stream.ended? }
        ended.each { |stream, callback| announce(stream, callback) }
      end

      def announce(stream, callback)
        callback.call(stream)
      rescue Exception => e # rubocop:disable Lint/RescueException
        @log.exception(e, "a stream's on_close")
      end
    end
  end
end
