# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../logging/backtraces"
require_relative "../worker/server"

module Oncilla
  class Launcher
    # Single mode: this process serves, and there is no master.
    # @api private
    class Single
      TRIAL_POLL_INTERVAL = 0.02

      def initialize(app, stage)
        @stage = stage
        @settings = stage.settings
        @log = stage.log
        @slot = stage.shared_state.claim(0) || raise(BootError, "the scoreboard is full. Start the server again.")
        @server = Worker::Server.new(app:, listeners: stage.listeners.activate(0), settings: @settings, log: @log,
                                     shared_state: stage.shared_state, slot: @slot)
        @cause = nil
      end

      # Serves until an event asks for a stop, and returns that event. A restart does not return.
      def run
        outcome = @stage.top_sockets.showing_worker(@slot, @server) { @stage.stats.of_slot(@stage.shared_state, @slot) { serve } }
        report(outcome, @server.halt)
        execute_anew unless @cause
        @stage.plugins.stopped
        @log.info("Stopped")
        @settings.after_stopped.each(&:call) unless outcome == :halted
        @cause
      end

      private

      def serve
        start
        handle(next_event) until @cause || retire_if_due
        @cause == :halt ? :halted : finish
      rescue Exception # rubocop:disable Lint/RescueException -- `exit` in a hook must not leave the server running
        @server.halt
        raise
      end

      def next_event
        @stage.idle_watch.check { [@slot] }
        @stage.next_event_in_service(@stage.restart.trying? ? TRIAL_POLL_INTERVAL : @stage.idle_watch.interval)
      end

      def start
        @stage.log_files.attach(@server)
        @server.start { @stage.inbox.post(:drained) }
        dismiss_former_workers
        @stage.announce(@server.ceiling.summary)
        @stage.booted(restarted: @stage.exec_state.restart?)
      end

      # Before this restart, the server may have been a cluster.
      def dismiss_former_workers
        spawner = @stage.spawner(nil)
        former = @stage.exec_state.workers.map { |worker| spawner.adopt(worker.index, worker.pid, worker.slot) }
        (spawner.indexes - [0]).each { |index| spawner.vacate(index) }
        former.each(&:dismiss).each { |child| Process.detach(child.pid) }
      end

      def handle(event)
        case event
        when *Inbox::STOPS then stop(event)
        when :restart, :phased_restart then @stage.restart.try
        when :backtraces then Backtraces.print(@log)
        when :reopen then reopen_logs
        end
      end

      def reopen_logs
        @stage.log_files.reopen
        @stage.log_files.attach(@server)
        @log.info("Reopened the logs")
      end

      # Its connections wait on the scoreboard's socket, and new ones in the backlog, until the next boot takes them.
      def retire_if_due = @stage.restart.passed?.tap { |due| @server.retire if due }

      def stop(cause)
        @cause = cause
        @stage.plugins.stopping
        @stage.restart.cancel
        @stage.notifier.stopping
        @stage.shared_state.stop
        @stage.listeners.close
        return @log.info("Stopping now") if cause == :halt

        @server.drain(interrupted: cause == :interrupt)
        @log.info("Stopping once the requests received are done#{" (Ctrl-C again stops now)" if cause == :interrupt}")
      end

      # Returns :drained, :timed_out or :halted. Supervisors repeat TERM, and send it after a Ctrl-C,
      # so nothing but a second INT or a halt cuts the wait short.
      def finish
        deadline = Clock.now + @settings.worker_shutdown_timeout
        interrupted = @cause == :interrupt
        loop do
          event = @stage.next_event([deadline - Clock.now, 0.0].max)
          return :drained if event == :drained
          return :halted if event == :halt || (event == :interrupt && interrupted)
          return :timed_out if event.nil? && Clock.now >= deadline

          interrupted ||= event == :interrupt
          handle(event) if matters_in_drain?(event)
        end
      end

      # A drain for a restart can still turn into a stop.
      def matters_in_drain?(event) = Inbox::STOPS.include?(event) ? @cause.nil? : event == :reopen

      def execute_anew
        @stage.shared_state.free(@slot)
        @stage.before_exec
        @cause = @stage.restart.execute(@stage.inbox, shared_state: @stage.shared_state)
      rescue SystemCallError => e
        raise BootError, "cannot restart: #{e.message}. Start the server again."
      end

      def report(outcome, cut_off)
        return unless cut_off.positive?

        reason = " after #{@settings.worker_shutdown_timeout}s (worker_shutdown_timeout)" if outcome == :timed_out
        @log.warn("cut off #{cut_off} unfinished #{cut_off == 1 ? "request" : "requests"}#{reason}")
      end
    end
  end
end
