# frozen_string_literal: true

require "socket"

require_relative "../base/clock"
require_relative "adoption"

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
        Adoption.guard do
          descriptor, over_unix, read_ahead, ticket = @exchange.take_socket
          socket = (over_unix ? UNIXSocket : TCPSocket).for_fd(descriptor)
          socket.ungetbyte(read_ahead) unless read_ahead.empty?
          @open_sockets.add(socket, @env, ticket)
          @socket = socket
        end
      end
    end

    # The sockets that the app has taken, so that a stop can end them. One that was upgraded, such as a WebSocket,
    # has no end of its own. Any other carries a response.
    # @api private
    class HijackedSockets
      # The block is called after each that is added.
      def initialize(&on_added)
        @on_added = on_added
        @tickets = {}
        @counted = ObjectSpace::WeakMap.new
        @upgraded = ObjectSpace::WeakMap.new
        @responses = ObjectSpace::WeakMap.new
      end

      # The ticket is what counts it for its client, or zero.
      def add(socket, env, ticket)
        socket.instance_variable_set(:@oncilla_request, "#{env["REQUEST_METHOD"]} #{env["REQUEST_PATH"]}")
        socket.instance_variable_set(:@oncilla_since, Clock.now)
        (env["HTTP_UPGRADE"] || env["REQUEST_METHOD"] == "CONNECT" ? @upgraded : @responses)[socket] = socket
        count(socket, ticket) unless ticket.zero?
        @on_added.call
      end

      # From one thread. Yields the ticket of each that has closed, or been collected, since the last call.
      def each_ended
        @tickets.to_a.each do |key, ticket|
          socket = @counted[key]
          next unless socket.nil? || socket.closed?

          @tickets.delete(key)
          yield ticket
        end
      end

      # Of those that are open: upgraded ones, and others.
      def counts = [@upgraded, @responses].map { |sockets| sockets.values.count { |socket| !socket.closed? } }

      def upgraded? = !@upgraded.values.all?(&:closed?)

      def responses? = @responses.values.any? { |socket| awaited?(socket) }

      # The client sees a clean close, and the app's reader sees the end of the stream and closes the socket.
      def close_upgraded
        @upgraded.values.each do |socket| # rubocop:disable Style/HashEachMethods -- a copy, as the map may grow
          socket.shutdown(:RDWR)
        rescue IOError, SystemCallError
          next # It has closed in the meantime.
        end
      end

      # By a reset, since a close may pass for the end of the response. Returns the method and path of each.
      def cut_off_responses(older_than: 0)
        old = @responses.values.select { |one| Clock.now - one.instance_variable_get(:@oncilla_since) >= older_than }
        old.select { |socket| awaited?(socket) }.filter_map do |socket|
          socket.setsockopt(:SOCKET, :LINGER, [1, 0].pack("ii")) # steep:ignore ArgumentTypeMismatch
          socket.close
          socket.instance_variable_get(:@oncilla_request)
        rescue IOError, SystemCallError
          next
        end
      end

      private

      def count(socket, ticket)
        key = Object.new
        @counted[key] = socket
        @tickets[key] = ticket
      end

      # An app may keep a socket long after its client has left.
      def awaited?(socket)
        !socket.closed? && ![nil, ""].include?(socket.recv_nonblock(1, Socket::MSG_PEEK, exception: false))
      rescue IOError, SystemCallError => e
        e.is_a?(IOError) && !socket.closed? # Ruby refuses to look past bytes that it has buffered.
      end
    end
  end
end
