# frozen_string_literal: true

require "socket"

require_relative "descriptor"

module Oncilla
  module Rack
    # `rack.hijack`: takes the socket away from the server.
    # @api private
    class Hijack
      # The socket, once it has been taken.
      attr_reader :socket

      def initialize(exchange, env, open_sockets)
        @exchange = exchange
        @env = env
        @open_sockets = open_sockets
        @socket = nil
      end

      def call
        @env["rack.hijack_io"] = @socket || take_socket
      end

      # A deep copy of the env stands for the same request, whose RequestCycle must know that the socket is gone.
      def dup = self

      # Error pages print the env, and would print it again from in here.
      def inspect = "#<#{self.class}>"

      private

      def take_socket
        @exchange.hijack
        Descriptor.adopting do
          descriptor, over_unix, read_ahead = @exchange.take_socket
          socket = (over_unix ? UNIXSocket : TCPSocket).for_fd(descriptor)
          socket.ungetbyte(read_ahead) unless read_ahead.empty?
          @open_sockets.add(socket, @env)
          @socket = socket
        end
      end
    end
  end
end
