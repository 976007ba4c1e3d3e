# frozen_string_literal: true

require "erb"
require "socket"
require "timeout"

require_relative "../base/errors"
require_relative "../config/types/address"

module Oncilla
  module Control
    # Asks a control app for one action.
    # @api private
    class Client
      # Nothing listens at the address.
      class Absent < Error; end

      # The server has no such action.
      class Unsupported < Error; end

      # The connection ended without an answer.
      class BrokenOff < Error; end

      def initialize(url, token:, timeout:)
        @url = url.partition("?").first
        @token = token
        @timeout = timeout
      end

      # Returns the body. Raises Error unless the action was done.
      def request(action)
        status, body = exchange(action)
        case status
        when "200" then body
        when nil then raise BrokenOff, "#{@url} did not answer as a control app does. Check the address."
        when "403" then raise Error, "the control app at #{@url} refused the token. Give the right one with -T or -S."
        when "404" then raise Unsupported, "the control app at #{@url} cannot do `#{action}`: #{body[0, 200]}"
        else raise Error, "#{@url} did not answer as a control app does. Check the address."
        end
      end

      # A server that is restarting takes a connection, and answers only once it has booted.
      def reach = connect.close

      private

      def exchange(action)
        query = @token&.then { |token| ERB::Util.url_encode(token) }
        head, _, body = connected do |stream|
          stream.write("GET /#{action}#{"?token=#{query}" if query} HTTP/1.0\r\n\r\n")
          stream.read.to_s.b.partition("\r\n\r\n")
        end
        [head[%r{\AHTTP/1\.\d (\d{3}) }, 1], body.force_encoding(Encoding::UTF_8).scrub]
      end

      def connected
        socket = connect
        begin
          Timeout.timeout(@timeout) { yield tls? ? secure(socket) : socket }
        rescue Timeout::Error
          raise Error, "the control app at #{@url} did not answer within #{@timeout}s. Try again, or raise --timeout."
        rescue StandardError => e
          raise BrokenOff, "the control app at #{@url} broke off: #{SystemError.reason(e)}. See the server's log."
        ensure
          socket.close
        end
      end

      def tls? = @url.match?(/\A\s*(ssl|https):/i)

      # As in pumactl, the certificate is not checked: the address is a bind's, which no certificate names.
      def secure(socket)
        require "openssl"
        Object.const_get("OpenSSL::SSL::SSLSocket").new(socket).tap(&:connect)
      end

      def connect
        bind = Config::Types::Address.new.parse(@url.sub(/\A\s*(ssl|https):/i, "tcp:"))
        return Socket.tcp(bind.host, bind.port, connect_timeout: @timeout) if bind.is_a?(Config::Bind::Tcp)

        Socket.unix(bind.path.sub(/\A@/, "\0"))
      rescue Errno::ECONNREFUSED, Errno::ENOENT
        raise Absent, "Oncilla is not running: nothing listens at #{@url}."
      rescue SystemCallError, SocketError, ArgumentError, IOError => e
        raise Error,
              "cannot connect to #{@url}: #{SystemError.reason(e)}. Check the address, and run as the server's user."
      end
    end
  end
end
