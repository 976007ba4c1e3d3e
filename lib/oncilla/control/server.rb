# frozen_string_literal: true

require_relative "../base/native"
require_relative "../config"
require_relative "../listen/bind_keys"
require_relative "../listen/listeners"
require_relative "../os/fork_guard"
require_relative "../os/inbox"
require_relative "../worker/server"
require_relative "app"
require_relative "state_file"

module Oncilla
  module Control
    # The control app's listener. A small server with its own settings, threads and scoreboard answers it,
    # so it never queues behind the application, and shows in none of its figures, logs or hooks.
    # @api private
    class Server
      SETTINGS = { max_threads: 2, gvl_admission: false, hand_off: false, stuck_after: false, environment: "production",
                   http_content_length_limit: "64KiB", idle_shutdown_grace: 0.1 }.freeze
      LONGEST_DRAIN = 1

      attr_reader :access

      # The inherited sockets are those of a ExecState.
      def initialize(launcher, inbox:, stats:, inherited:)
        @settings = launcher.settings
        @log = launcher.log
        @access = launcher.control_access
        @app = App.new(@access, inbox:, stats:, cluster: @settings.cluster?)
        @inherited = inherited
        @binds = [@access.bind].compact
        @listeners = @server = @shared_state = @drained = nil
      end

      # For a program whose config failed to load, so that the operator can still restart it.
      def keep_former
        @binds = Listen::BindKeys.binds_of(@inherited)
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

      def to_exec_state = @listeners&.to_exec_state || []

      # For a forked process. The engine closes its own descriptors in every fork.
      def close
        @listeners&.close
        release
      end

      private

      def listening(&) = Listen::Listeners.open(@binds, inherited: @inherited, chosen_by: "--control-url", &)

      def state_file = StateFile.new(@settings.state, mode: @settings.state_permission)

      def start
        listeners = @listeners&.activate(0) || []
        return if listeners.empty?

        shared_state = @shared_state = Native::SharedState.create
        drained = @drained = Inbox.new
        server = @server = Worker::Server.new(app: @app, listeners:, settings: own_settings, log: @log, shared_state:,
                                              slot: shared_state.claim(0).to_i)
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
        @shared_state&.close
        @drained&.close
        @server = @shared_state = @drained = nil
      end

      def own_settings
        layer = Config::Layer.new
        SETTINGS.each { |name, value| layer.set(name, value, source: "the control app") }
        Config::Settings.new([layer])
      end
    end
  end
end
