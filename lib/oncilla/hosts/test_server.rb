# frozen_string_literal: true

require "stringio"

require_relative "../base/native"
require_relative "../launcher/debugging"
require_relative "../listen/listeners"
require_relative "../logging/log"
require_relative "../os/fork_guard"
require_relative "../worker/server"
require_relative "handler_options"

module Oncilla
  module Hosts
    # A server inside a test run. It serves as the config files say, and leaves alone all that belongs to the process
    # or to a development server beside it: signals, workers, plugins, boot hooks, pidfiles, logs and metrics.
    # @api private
    class TestServer
      attr_reader :settings

      # Takes the options of a handler.
      def initialize(app, options)
        @app = app
        @log = options[:Silent] ? Log.new(out: StringIO.new) : Log.new
        given = HandlerOptions.new(app, options.merge(workers: 0)).settings.with(:gvl_log, nil)
        @settings = Launcher::Debugging.allow_for(given, log: @log)
      end

      # Serves until the process ends. Raises BootError if it cannot listen.
      def run
        shared_state = Native::SharedState.create
        begin
          ForkGuard.guarding(shared_state) do
            Listen::Listeners.open(settings.binds, chosen_by: "Capybara.server_port") { |listeners| serve(listeners, shared_state) }
          end
        ensure
          shared_state.close
        end
      end

      private

      def serve(listeners, shared_state)
        slot = shared_state.claim(0) or raise BootError, "the scoreboard is full."
        server = Worker::Server.new(app: @app, listeners: listeners.activate(0), settings:, log: @log, shared_state:, slot:)
        begin
          server.start
          listeners.urls.each { |url| @log.info("* Listening on #{url}") }
          sleep
        ensure
          server.halt
        end
      end
    end
  end
end
