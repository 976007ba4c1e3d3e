# frozen_string_literal: true

require "rbconfig"
require "socket"

module Oncilla
  module Cluster
    # Notes which code has opened each socket, for the log of a template that is refused. It extends BasicSocket.
    # @api private
    module SocketOrigins
      DEPTH = 50

      def self.install = BasicSocket.extend(self)

      def self.note(socket, frames)
        socket.tap { socket.instance_variable_set(:@oncilla_origin, frames) if socket.is_a?(BasicSocket) }
      end

      # The frames that opened this descriptor, or nil.
      def self.of(number)
        socket = ObjectSpace.each_object(BasicSocket).find do |each|
          each.instance_variable_defined?(:@oncilla_origin) && !each.closed? && each.fileno == number
        end
        socket&.instance_variable_get(:@oncilla_origin)
      end

      def new(...) = SocketOrigins.note(super, caller_locations(1, DEPTH))

      def open(...) = SocketOrigins.note(super, caller_locations(1, DEPTH))
    end
  end
end
