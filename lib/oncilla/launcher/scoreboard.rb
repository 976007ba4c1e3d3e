# frozen_string_literal: true

require_relative "../base/native"
require_relative "../base/service"
require_relative "../os/fork_guard"

module Oncilla
  class Launcher
    # Owns the state that a server's processes share, and carries it through restarts.
    # @api private
    class Scoreboard
      include Service

      attr_reader :shared_state

      # Another release's scoreboard may have another layout. Its workers then have no slot on this one.
      def initialize(state, settings)
        inherited = Native::SharedState.attach(state.shared_state) if state.shared_state.any?
        state.shared_state.each { |number| IO.for_fd(number).close }
        state.workers.each { |worker| worker.slot = nil } unless inherited
        @shared_state = ForkGuard.add(inherited || Native::SharedState.create)
        @shared_state.count_clients if settings.client_connection_limit
      end

      def stopping = shared_state.stop

      def stop = ForkGuard.delete(shared_state)&.close

      def save(state) = state.shared_state = shared_state.descriptors
    end
  end
end
