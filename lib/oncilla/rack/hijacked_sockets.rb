# frozen_string_literal: true

require "socket"

module Oncilla
  module Rack
    # The sockets that the app has taken, so that a stop can end them. One that was upgraded, such as a WebSocket,
    # has no end of its own. Any other carries a response.
    # @api private
    class HijackedSockets
      def initialize
        @upgraded = ObjectSpace::WeakMap.new
        @responses = ObjectSpace::WeakMap.new
      end

      def add(socket, env)
        socket.instance_variable_set(:@oncilla_request, "#{env["REQUEST_METHOD"]} #{env["REQUEST_PATH"]}")
        (env["HTTP_UPGRADE"] || env["REQUEST_METHOD"] == "CONNECT" ? @upgraded : @responses)[socket] = socket
      end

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
      def cut_off_responses
        @responses.values.select { |socket| awaited?(socket) }.filter_map do |socket|
          socket.setsockopt(:SOCKET, :LINGER, [1, 0].pack("ii")) # steep:ignore ArgumentTypeMismatch
          socket.close
          socket.instance_variable_get(:@oncilla_request)
        rescue IOError, SystemCallError
          next
        end
      end

      private

      # An app may keep a socket long after its client has left.
      def awaited?(socket)
        !socket.closed? && ![nil, ""].include?(socket.recv_nonblock(1, Socket::MSG_PEEK, exception: false))
      rescue IOError, SystemCallError => e
        e.is_a?(IOError) && !socket.closed? # Ruby refuses to look past bytes that it has buffered.
      end
    end
  end
end
