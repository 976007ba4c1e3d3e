# frozen_string_literal: true

require_relative "../base/native"
require_relative "../os/fork_limit"

module Oncilla
  module Worker
    # Logs what the core reports. The core cannot wait for the log or take a backtrace, so it writes to a pipe.
    # @api private
    class Notices
      MOST_ROUTES = 100
      MOST_TRACED_STREAMS = 10

      # The block gives the requests that are running. `lowered_limit` says that the system set `stream_limit`.
      def initialize(settings, log:, lowered_limit: false, &running)
        @settings = settings
        @log = log
        @lowered_limit = lowered_limit
        @running = running
        @borrowers = []
        @reader, @writer = IO.pipe(Encoding::BINARY)
      end

      # Returns an engine that reports here. Without a slot it answers only probes.
      def open_engine(listeners, shared_state, slot)
        engine = Native::Engine.open(@settings, @writer.fileno, shared_state, slot)
        listeners.each { |listener| listener.attach(engine) }
        engine
      ensure
        @writer.close
      end

      # The thread ends once the engine has halted.
      def start = Thread.new { relay }.name = "oncilla notices"

      private

      def relay
        @reader.each_line(chomp: true) do |line|
          label, _, text = line.partition(" ")
          report(label.chr, label[1..].to_i, text)
        end
      ensure
        @reader.close
      end

      def report(kind, serial, text)
        case kind
        when "T" then report_late(serial, "#{text} (request_timeout)")
        when "O" then report_late(serial, "#{text}. #{consequence}")
        when "B" then report_borrower(text)
        when "L" then report_stream_limit(text.to_i)
        when "S" then report_stuck
        when "U" then @log.info("Pid #{Process.pid} is no longer stuck")
        else @log.warn(text)
        end
      end

      def report_late(serial, text)
        @log.trace(text, @running.call.find { |request| request.serial == serial }&.backtrace || [])
      end

      def consequence
        @settings.cluster? ? "Its worker is to be replaced." : "Without workers, only a restart frees its thread."
      end

      def report_stuck
        @log.error("Pid #{Process.pid} is stuck: requests have waited for #{@settings.stuck_after}s (stuck_after), " \
                   "and none has ended. Health checks fail until one does.")
        streams, others = @running.call.partition(&:stream)
        [*others, *streams.last(MOST_TRACED_STREAMS)].each do |request|
          @log.trace("#{request} has run for #{request.age.round(1)}s", request.backtrace)
        end
      end

      def report_borrower(route)
        return if @borrowers.include?(route) || @borrowers.size >= MOST_ROUTES

        @borrowers << route
        @log.warn("A stream of #{route} holds a pooled connection, so it counts against `threads`. Return the " \
                  "connection before it waits, as with ActiveRecord::Base.connection_pool.release_connection.")
      end

      def report_stream_limit(streams)
        limit = @settings.stream_limit
        lowered = streams <= limit || @lowered_limit
        @log.warn("Requests are waiting, because #{streams} streams leave no thread for them. " \
                  "#{lowered ? ForkLimit::REMEDY : "Raise `stream_limit` (#{limit}), or add workers"}.")
      end
    end
  end
end
