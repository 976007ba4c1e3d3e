# frozen_string_literal: true

require_relative "../base/fork_guard"
require_relative "../base/inbox"
require_relative "../base/native"
require_relative "../config"
require_relative "../control/app"
require_relative "../control/state_file"
require_relative "../worker/server"
require_relative "bind_keys"
require_relative "listeners"

module Oncilla
  class Launcher
    # The control app's listener. A small server with its own settings, threads and scoreboard answers it,
    # so it never queues behind the application, and shows in none of its figures, logs or hooks.
    # @api private
    class ControlPort
      SETTINGS = { max_threads: 2, gvl_admission: false, hand_off: false, stuck_after: false, environment: "production",
                   http_content_length_limit: "64KiB", idle_shutdown_grace: 0.1 }.freeze
      LONGEST_DRAIN = 1

      attr_reader :access

      # The inherited sockets are those of a Handover.
      def initialize(launcher, inbox:, stats:, inherited:)
        @settings = launcher.settings
        @log = launcher.log
        @access = launcher.control_access
        @app = Control::App.new(@access, inbox:, stats:, cluster: @settings.cluster?)
        @inherited = inherited
        @binds = [@access.bind].compact
        @listeners = @server = @board = @drained = nil
      end

      # For a program whose config failed to load, so that the operator can still restart it.
      def keep_former
        @binds = BindKeys.binds_of(@inherited)
        @access.keep_former_rules
      end

      # Raises the BootError that `answering` would.
      def check = listening { state_file.check }

      # Answers, and keeps the state file, for the length of the block.
      def answering(&block)
        listening do |listeners|
          @listeners = listeners
          start
          state_file.keeping(control_url: url, control_auth_token: url && @access.token) do
            ForkGuard.guarding(self, &block)
          end
        ensure
          stop
        end
      end

      # Finishes the answers under way. Later clients wait on the socket, for this program or the next.
      def pausing
        stop
        yield
      ensure
        start
      end

      # In the form that pumactl takes, or nil if there is no control app.
      def url
        first = @listeners&.urls&.first
        first&.sub(/\Ahttps?/, "http" => "tcp", "https" => "ssl")
      end

      def bequest = @listeners&.bequest || []

      # For a forked process. The engine closes its own descriptors in every fork.
      def close
        @listeners&.close
        release
      end

      private

      def listening(&) = Listeners.open(@binds, inherited: @inherited, chosen_by: "--control-url", &)

      def state_file = Control::StateFile.new(@settings.state, mode: @settings.state_permission)

      def start
        listeners = @listeners&.activate(0) || []
        return if listeners.empty?

        board = @board = Native::SharedState.create
        drained = @drained = Inbox.new
        server = @server = Worker::Server.new(app: @app, listeners:, settings: own_settings, log: @log, board:,
                                              slot: board.claim(0).to_i)
        server.start { drained.post(:drained) }
      end

      # The answer to `stop` has to leave before the process does.
      def stop
        @server&.drain
        @drained&.take(timeout: LONGEST_DRAIN) if @server
        @server&.halt
        release
      end

      def release
        @board&.close
        @drained&.close
        @server = @board = @drained = nil
      end

      def own_settings
        layer = Config::Layer.new
        SETTINGS.each { |name, value| layer.set(name, value, source: "the control app") }
        Config::Settings.new([layer])
      end
    end
  end
end
