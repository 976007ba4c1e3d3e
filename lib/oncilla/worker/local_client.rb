# frozen_string_literal: true

require "io/wait"
require "socket"

require_relative "../base/clock"
require_relative "../version"

module Oncilla
  module Worker
    # Sends GET requests to the workers of a scoreboard, through their hand-off socket. That needs no address, TLS
    # or PROXY header, and the app sees an ordinary request from loopback.
    # @api private
    class LocalClient
      PIECE = 64 * 1024

      def initialize(shared_state)
        @shared_state = shared_state
      end

      # Returns the status once the response has ended, 0 if it broke off before one, and nil after the timeout.
      def get(target, headers = {}, timeout:)
        # @type var socket: untyped
        # @type var theirs: untyped
        socket, theirs = UNIXSocket.pair
        @shared_state.pass_connection(theirs.fileno)
        theirs.close
        socket.write(request(target, usual_headers.merge(headers)))
        read_status(socket, Clock.now + timeout)
      rescue Errno::EPIPE, Errno::ECONNRESET
        0
      ensure
        [socket, theirs].compact.each(&:close)
      end

      private

      def request(target, headers)
        "GET #{target} HTTP/1.1\r\n#{headers.map { |name, value| "#{name}: #{value}\r\n".b }.join}\r\n"
      end

      # These get past a redirect to HTTPS and Rails' check of the host, to the code behind them.
      def usual_headers
        { "host" => rails_host || "localhost", "x-forwarded-proto" => "https", "accept" => "*/*",
          "user-agent" => "Oncilla/#{VERSION}", "connection" => "close" }
      end

      def rails_host
        application = ::Rails.application if defined?(::Rails.application)
        hosts = Array(application&.config&.hosts) #: Array[untyped]
        hosts.grep(String).first&.slice(/\w[\w.:-]*/)
      end

      def read_status(socket, deadline)
        start = "".b
        piece = "".b
        while (left = deadline - Clock.now).positive? && socket.wait_readable(left)
          socket.readpartial(PIECE, piece)
          start << piece if start.bytesize < PIECE
        end
      rescue EOFError
        start.to_s[%r{^HTTP/1\.1 ([2-9]\d\d) }n, 1].to_i # After any early hints.
      end
    end
  end
end
