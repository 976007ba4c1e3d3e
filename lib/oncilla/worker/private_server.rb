# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../os/fork_guard"
require_relative "local_client"
require_relative "server"

module Oncilla
  module Worker
    # Serves the app to this process alone. It has no listener, and shows in no figures and in no access log.
    # @api private
    module PrivateServer
      # Each of these is about a stop, or about other requests and clients.
      OVERRIDES = { shutdown_debug: false, force_shutdown_after: :forever, stream_shutdown_grace: 0,
                    queue_timeout: false, min_threads: 0, response_cache: false }.freeze
      # For what an app does after its response has left.
      GRACE = 1

      # Yields a client. Requests that still run at the deadline are cut off.
      def self.open(app, settings:, log:, deadline:)
        # @type var shared_state: untyped
        # @type var server: untyped
        shared_state = ForkGuard.add(Native::SharedState.create)
        own = OVERRIDES.reduce(settings) { |so_far, (name, value)| so_far.with(name, value) }
        server = Server.new(app, listeners: [], settings: own, log:, shared_state:).start
        yield(LocalClient.new(shared_state)).tap { server.stop(timeout: [deadline - Clock.now, GRACE].max) }
      ensure
        server&.halt
        server&.release
        ForkGuard.delete(shared_state)&.close
      end
    end
  end
end
