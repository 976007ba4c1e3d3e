# frozen_string_literal: true

require "socket"

module Oncilla
  class Plugins
    # The TCP ports that plugins listen on. Workers serve on through a restart, so one that kept its copy of such a
    # socket would keep the plugin from listening again.
    # @api private
    class Ports
      # Prepended to TCPServer.
      module Opening
        def initialize(...)
          super
          Thread.current[:oncilla_plugin_ports]&.push(self)
        end
      end

      def initialize
        @sockets = []
      end

      # Notes the sockets that this thread opens within the block.
      def tracking
        TCPServer.prepend(Opening)
        Thread.current[:oncilla_plugin_ports] = @sockets.delete_if(&:closed?)
        yield
      ensure
        Thread.current[:oncilla_plugin_ports] = nil
      end

      def close = @sockets.each(&:close).clear
    end
  end
end
