# frozen_string_literal: true

require_relative "../base/service"
require_relative "../config"
require_relative "../worker/server"
require_relative "state_file"

module Oncilla
  module Control
    # Serves the control app, and keeps the state file that says where. It has its own settings, threads and
    # scoreboard, so it never queues behind the application, and shows in none of its figures, logs or hooks.
    # @api private
    class Server
      include Service

      SETTINGS = { max_threads: 2, gvl_admission: false, hand_off: false, stuck_after: false, environment: "production",
                   http_content_length_limit: "64KiB", idle_shutdown_grace: 0.1, stream_limit: 0 }.freeze
      LONGEST_DRAIN = 1

      def initialize(app, listeners:, access:, settings:, log:)
        @app = app
        @listeners = listeners
        @access = access
        @state_file = StateFile.new(settings.state, mode: settings.state_permission)
        @log = log
        @server = nil
      end

      def check = @state_file.check

      def start
        serve
        @state_file.write(control_url: url, control_auth_token: url && @access.token)
      end

      def stop
        @state_file.remove
        drain
      end

      def save(state) = state.access = @access.to_exec_state

      # Later clients wait on the socket, for this program or the next.
      def before_exec = drain

      def cancel_exec = serve

      def after_fork = @server&.close

      # In the form that pumactl takes, or nil if there is no control app.
      def url = @listeners.urls.first&.sub(/\Ahttps?/, "http" => "tcp", "https" => "ssl")

      private

      def serve
        return unless url

        layer = Config::Layer.new
        SETTINGS.each { |name, value| layer.set(name, value, source: "the control app") }
        settings = Config::Settings.new([layer])
        (@server = Worker::Server.new(@app, listeners: @listeners.activate(0), settings:, log: @log)).start
      end

      # The answer to `stop` has to leave before the process does.
      def drain
        @server&.stop(timeout: LONGEST_DRAIN)
        @server = nil
      end
    end
  end
end
