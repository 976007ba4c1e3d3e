# frozen_string_literal: true

require "io/wait"
require "socket"

module Oncilla
  module Cluster
    # One end of the private line between the master and a worker or template. A message is words, and may bring
    # sockets.
    # @api private
    class Channel
      LONGEST = 256

      def self.pair = Socket.pair(:UNIX, :SEQPACKET).map { |socket| new(socket) }

      def initialize(socket)
        @socket = socket
      end

      def to_io = @socket

      # Never blocks. Returns whether it was sent.
      def write(*words, sockets: [])
        rights = [(Socket::AncillaryData.unix_rights(*sockets) if sockets.any?)].compact
        @socket.sendmsg_nonblock(words.join(" "), 0, nil, *rights, exception: false).is_a?(Integer)
      rescue IOError, SystemCallError
        false
      end

      # The words of the next message, and then its sockets. Empty if none came in time, and nil once either end has
      # closed.
      def read(timeout: 0)
        return [] unless @socket.wait_readable(timeout)

        text, _, _, rights = @socket.recvmsg(LONGEST, scm_rights: true)
        [*text.split, *rights&.unix_rights] unless text.to_s.empty?
      rescue IOError, SystemCallError
        nil
      end

      def close = @socket.close
    end
  end
end
