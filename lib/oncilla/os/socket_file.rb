# frozen_string_literal: true

require "socket"

module Oncilla
  # The file of a Unix stream socket, which a killed process leaves behind.
  # @api private
  module SocketFile
    # Whether a process still has the socket. macOS refuses a stream's connection to a full backlog as it does to a
    # stale file, so this connects with the wrong type, which only a live socket objects to.
    def self.bound?(address)
      Socket.open(:UNIX, :DGRAM) { |probe| probe.connect(address) } # steep:ignore
      true
    rescue Errno::EPROTOTYPE, Errno::ECONNREFUSED => e
      e.is_a?(Errno::EPROTOTYPE)
    end
  end
end
