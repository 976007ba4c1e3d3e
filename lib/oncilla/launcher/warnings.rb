# frozen_string_literal: true

require_relative "../base/service"
require_relative "../restart/restart_command"
require_relative "../systemd/socket_activation"

module Oncilla
  class Launcher
    # The warnings of a boot: settings that are allowed, and that will not do what their author thinks.
    # @api private
    class Warnings
      include Service

      CLUSTER_HOOKS = %i[
        before_fork before_worker_fork after_worker_fork before_worker_boot before_worker_shutdown after_worker_shutdown
      ].freeze
      LOOPBACK = /\A(localhost|::1|(::ffff:)?127(\.\d+){3})\z/

      # The sockets are those that the server has inherited.
      def initialize(settings, log:, sockets: [])
        @settings = settings
        @log = log
        @sockets = sockets
      end

      def start = to_a.each { |warning| @log.warn(warning) }

      def to_a
        [*@settings.warnings, *unused_hooks, lone_worker, no_refork, restart_into_puma, unenforced_memory_limit,
         unwritable_spool, open_control_app, *Systemd::SocketActivation.warnings(@settings, @sockets)].compact
      end

      private

      def unused_hooks
        return [] if @settings.cluster? || @settings.silence_fork_callback_warning

        CLUSTER_HOOKS.reject { |name| @settings.default?(name) }.map do |name|
          "#{@settings.source(name)}: `#{name}` never runs without workers. Put it in a `cluster do ... end` block."
        end
      end

      def lone_worker
        return if @settings.workers != 1 || @settings.silence_single_worker_warning

        "One worker costs the memory of a master too. `workers 0` saves that, but then requests wait during a " \
          "restart. `silence_single_worker_warning` hides this."
      end

      def no_refork
        name = %i[refork_after mold_worker fork_worker].find { |each| @settings.public_send(each)&.any? } or return
        return if @settings.cluster? && RUBY_PLATFORM.include?("linux")

        "#{@settings.source(name)}: `#{name}` does nothing #{@settings.cluster? ? "outside Linux" : "without workers"}."
      end

      def restart_into_puma
        return unless Restart::RestartCommand.puma?(@settings.restart_command.to_s)

        "#{@settings.source(:restart_command)}: `restart_command` runs Puma, so it is ignored. " \
          "A restart repeats the command that started this server."
      end

      def unenforced_memory_limit
        return if @settings.cluster? || !@settings.memory_limit

        "#{@settings.source(:memory_limit)}: `memory_limit` does nothing without workers, since it takes a master " \
          "to replace one. Set `workers 1` or more."
      end

      def open_control_app
        bind = @settings.control_url
        return unless bind.is_a?(Config::Bind::Tcp) && @settings.control_token == false
        return if LOOPBACK.match?(bind.host) || bind.tls&.verify_mode == :force_peer

        "#{@settings.source(:control_url)}: the control app on #{bind} asks for no token, so whoever reaches it can " \
          "#{@settings.control_data_only ? "read the server's figures" : "stop the server"}. " \
          "Give it an `auth_token:`, or listen on 127.0.0.1."
      end

      def unwritable_spool
        directory = @settings.spool_dir
        return if File.directory?(directory) && File.writable?(directory)

        "#{directory} is not a writable directory, so large uploads may be refused. Set `spool_dir`."
      end
    end
  end
end
