# frozen_string_literal: true

require "socket"

require_relative "adoption"

module Oncilla
  module Rack
    # `puma.socket`: stands for the client's socket. Few requests use it, so the descriptor is copied on first use.
    # @api private
    class ClientSocket
      TRANSFERS = /write|<<|print|put|sendmsg|shutdown|read(?!able)|get[sc]\z|getbyte/

      def initialize(exchange)
        @exchange = exchange
        @socket = nil
        @taken_over = false
      end

      def to_io = @socket || Adoption.guard { @socket = copy }

      def closed? = @socket ? @socket.closed? : @exchange.nil? || @exchange.gone?

      # Closes the copy. The connection stays the server's.
      def close
        @exchange = nil
        @socket&.close
      end

      # The request has ended.
      def release = (close unless @taken_over)

      # Status -1 without a hijack: the app goes on with this object, which gets the connection itself.
      def take_over(connection)
        @taken_over = true
        @socket ? connection.close : @socket = connection
      end

      # A deep copy of the env must not hold a descriptor that outlasts the request.
      def dup = self

      def inspect = "#<#{self.class}>"

      private

      def copy
        descriptor = @exchange&.copy_socket or raise ClientDisconnected, "the request or its connection has ended"
        over_unix = BasicSocket.for_fd(descriptor).tap { |probe| probe.autoclose = false }.local_address.unix?
        (over_unix ? UNIXSocket : TCPSocket).for_fd(descriptor)
      end

      # Other requests share an HTTP/2 connection, so this is refused as a hijack is.
      def method_missing(name, ...)
        return super unless respond_to_missing?(name)

        @exchange.hijack if TRANSFERS.match?(name) && !@taken_over && @exchange&.http2?
        to_io.public_send(name, ...)
      end

      def respond_to_missing?(name, _private = nil) = TCPSocket.public_method_defined?(name)
    end
  end
end
