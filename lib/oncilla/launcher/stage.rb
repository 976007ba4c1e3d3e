# frozen_string_literal: true

require_relative "../cluster/database_pool_report"
require_relative "../cluster/spawner"
require_relative "../os/process_title"
require_relative "../worker/hooks"
require_relative "banner"
require_relative "idle_watch"
require_relative "shutdown_delay"

module Oncilla
  class Launcher
    # What is ready by the time either mode starts.
    # @api private
    class Stage
      attr_reader :settings, :log, :log_files, :inbox, :exec_state, :listeners, :probes, :restart, :pidfiles, :shared_state,
                  :titles, :pool_report, :top_sockets, :plugins, :stats, :control, :notifier, :launcher

      def initialize(launcher:,
                     settings:, log:, log_files:, inbox:, exec_state:, listeners:, probes:, restart:, pidfiles:, shared_state:,
                     orphans:, top_sockets:, plugins:, stats:, control:, notifier:)
        @launcher = launcher
        @settings = settings
        @log = log
        @log_files = log_files
        @inbox = inbox
        @exec_state = exec_state
        @listeners = listeners
        @probes = probes
        @restart = restart
        @pidfiles = pidfiles
        @shared_state = shared_state
        @top_sockets = top_sockets
        @plugins = plugins
        @stats = stats
        @control = control
        @notifier = notifier
        @titles = ProcessTitle.new(settings)
        @pool_report = Cluster::DatabasePoolReport.new(settings)
        @orphans = orphans
        @delay = ShutdownDelay.new(settings.shutdown_delay) { begin_delay }
      end

      def hooks = @hooks ||= Worker::Hooks.new(settings, log:)

      def idle_watch = @idle_watch ||= IdleWatch.new(settings.idle_timeout, shared_state:, inbox:, log:)

      # Shows this process as a server for the length of the block.
      def open(&block)
        titles.server(listeners.urls)
        pidfiles.keeping { control.answering(&block) }
      ensure
        pool_report.close
      end

      # Returns the next event, or nil once the timeout is over. It may return nil sooner.
      def next_event(timeout = nil) = @orphans.collect_while_waiting(inbox, timeout)

      # The same while the server has traffic, so that a TERM comes only after `shutdown_delay`.
      def next_event_in_service(timeout) = @delay.filter(timeout) { |seconds| next_event(seconds) }

      def spawner(work) = Cluster::Spawner.new(shared_state:, listeners:, hooks:, after_exit: -> { pidfiles.restore }, work:)

      # Says that the server is serving.
      def announce(ceiling)
        launcher.options[:max_threads] = ceiling.threads
        Banner.new(settings, listeners.urls, ceiling:, metrics_urls: probes.urls, control_url: control.url).print(log)
      end

      # A hook that raises ends a first start. It must not end a server that has traffic.
      def booted(restarted:)
        notifier.ready
        log.info("Restarted") if restarted
        restarted ? hooks.run(:after_booted) : settings.after_booted.each(&:call)
        plugins.booted
      end

      def before_exec
        restart.command.in_next_environment do
          plugins.restarting
          hooks.run(:before_restart, launcher)
        end
      end

      private

      def begin_delay
        shared_state.withdraw_readiness
        notifier.stopping
        restart.cancel
        log.info("No longer ready. Serving for #{settings.shutdown_delay}s more (shutdown_delay)")
      end
    end
  end
end
