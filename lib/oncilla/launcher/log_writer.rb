# frozen_string_literal: true

require_relative "../logging/log"

module Oncilla
  class Launcher
    # The server's log, with the methods that Puma's plugins call.
    class LogWriter
      # @api private
      def initialize(log, debug: ENV.key?("PUMA_DEBUG"))
        @log = log
        @debug = debug
      end

      def log(text) = text.to_s.b.each_line(chomp: true) { |line| @log.info(line) }.then { nil }
      alias write log

      def debug? = @debug

      def debug(text = nil) = (log("% #{block_given? ? yield : text}") if debug?)

      # Ends the calling thread, and from the main thread the process, as in Puma.
      def error(text)
        @log.error(text)
        exit 1
      end

      def unknown_error(error, _request = nil, text = "a plugin") = @log.exception(error, text)
    end
  end
end
