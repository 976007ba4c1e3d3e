# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../logging/backtraces"
require_relative "../os/inbox"
require_relative "idle_watch"

module Oncilla
  class Launcher
    # The main thread's loop, as far as single mode and a master share it: stops, log reopening and hot restarts.
    # A subclass defines `serve`, `in_service?`, `drain` and `restart`.
    # @api private
    class Runner
      def initialize(launcher, state:, services:, shared_state:, spawner:, hot_restart:, hooks:, banner:, plugins:,
                     notifier:, log_files:, orphans:, progress:)
        @launcher = launcher
        @settings = launcher.settings
        @log = launcher.log
        @state = state
        @services = services
        @shared_state = shared_state
        @spawner = spawner
        @hot_restart = hot_restart
        @hooks = hooks
        @banner = banner
        @plugins = plugins
        @notifier = notifier
        @log_files = log_files
        @orphans = orphans
        @progress = progress
        @idle_watch = IdleWatch.new(@settings.idle_timeout, shared_state:, inbox: launcher.inbox, log: @log)
        @cause = @delay_ends_at = nil
        @interrupted = @halted = false
      end

      # Serves until an event asks for a stop, and returns that event. A hot restart does not return.
      def run
        serve
        @plugins.stopped
        @log.info("Stopped")
        @settings.after_stopped.each(&:call) unless @halted
        @cause
      ensure
        stop_accepting
      end

      private

      def inherited_workers = @state.workers.map { |worker| @spawner.adopt(worker.index, worker.pid, worker.slot) }

      def announce(ceiling)
        @launcher.thread_ceiling = ceiling
        @banner.print(@log, ceiling)
      end

      # A hook that raises ends a first start. It must not end a server that has traffic.
      def booted(restarted: @state.restart?)
        @notifier.ready
        @log.info("Restarted") if restarted
        restarted ? @hooks.run(:after_booted) : @settings.after_booted.each(&:call)
        @plugins.booted
      end

      # Acts on the next event. Waits for no longer than the timeout, if there is one.
      def turn(timeout, slots)
        @idle_watch.check(slots)
        @orphans.reap
        delay = @delay_ends_at&.then { |time| time - Clock.now }
        return stop(:terminate) if delay && !delay.positive?

        handle(@launcher.inbox.take(timeout: [timeout, delay, @idle_watch.interval, @orphans.interval].compact.min))
      end

      def handle(event)
        case event
        when :terminate then in_service? && @settings.shutdown_delay.positive? ? delay_stop : stop(event)
        when *Inbox::STOPS then stop(event)
        when :restart, :phased_restart then restart(event) unless @delay_ends_at # Readiness would not come back.
        when :backtraces then print_backtraces
        when :reopen then reopen_logs
        end
      end

      # Holds a TERM back while balancers notice that the server is no longer ready.
      def delay_stop
        return if @delay_ends_at

        @delay_ends_at = Clock.now + @settings.shutdown_delay
        @shared_state.withdraw_readiness
        @notifier.stopping
        @hot_restart.cancel
        @log.info("No longer ready. Serving for #{@settings.shutdown_delay}s more (shutdown_delay)")
      end

      # Supervisors repeat TERM, and send it after a Ctrl-C, so nothing but a second INT or a halt cuts the wait short.
      def stop(cause)
        @halted ||= cause == :halt || (cause == :interrupt && @interrupted)
        @interrupted ||= cause == :interrupt
        return if @cause

        @cause = cause
        @delay_ends_at = nil
        stop_accepting
        return @log.info("Stopping now") if @halted

        drain
        @log.info("Stopping once the requests received are done#{" (Ctrl-C again stops now)" if @interrupted}")
      end

      def stop_accepting
        @hot_restart.cancel
        @services.stopping
      end

      def print_backtraces = Backtraces.print(@log)

      def reopen_logs
        @log_files.reopen
        @log.info("Reopened the logs")
      end

      # Returns only if a stop has been asked for in the meantime, with that event. Raises SystemCallError.
      def exec_restart(workers)
        @hot_restart.execute(@launcher.inbox, workers:) do
          @plugins.restarting
          @hooks.run(:before_restart, @launcher)
        end
      end
    end
  end
end
