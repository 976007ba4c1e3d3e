# frozen_string_literal: true

require_relative "../base/native"

module Oncilla
  module Worker
    # Logs what the core reports. The core cannot wait for the log or take a backtrace, so it writes to a pipe.
    # @api private
    class Notices
      # The block gives the requests that are running.
      def initialize(settings, log:, &running)
        @settings = settings
        @log = log
        @running = running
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
        @running.call.each do |request|
          @log.trace("#{request} has run for #{request.age.round(1)}s", request.backtrace)
        end
      end
    end
  end
end
