# frozen_string_literal: true

require_relative "../launcher/debugging"
require_relative "../listen/listeners"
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
        given = HandlerOptions.new(app, options.merge(workers: 0))
        @log = given.log
        @settings = Launcher::Debugging.allow_for(given.settings.with(:gvl_log, nil), log: @log)
      end

      # Serves until the process ends. Raises BootError if it cannot listen.
      def run
        @listeners = Listen::Listeners.new(settings.binds, role: :test)
        @listeners.start
        @server = Worker::Server.new(@app, listeners: @listeners.activate(0), settings:, log: @log)
        @server.start
        @listeners.urls.each { |url| @log.info("* Listening on #{url}") }
        sleep
      ensure
        @server&.halt
        @listeners&.stop
      end
    end
  end
end
