# frozen_string_literal: true

require_relative "../cluster/supervisor"
require_relative "../cluster/worker_process"
require_relative "../logging/backtraces"
require_relative "../restart/phased_restart"
require_relative "app_loader"

module Oncilla
  class Launcher
    # Cluster mode: this process serves nothing. It passes signals and time to a supervisor, which keeps the workers.
    # @api private
    class Master
      BUSY_INTERVAL = 0.01
      SETTLED_INTERVAL = 0.2

      # Without an application, each worker loads its own.
      def initialize(app, stage)
        @app = app
        @stage = stage
        @settings = stage.settings
        @log = stage.log
        @pid = Process.pid
        @spawner = stage.spawner(method(:work))
        @supervisor = Cluster::Supervisor.new(@spawner, settings: @settings, log: @log)
        @phased_restart = Restart::PhasedRestart.new(stage, @supervisor)
        @cause = nil
        @announced = @interrupted = @halted = @standing_in = false
        @configured = true
        @yet_to_reopen = []
      end

      # Supervises until an event asks for a stop, and returns that event. Inherited workers are replaced.
      def run
        supervise do
          @supervisor.restart
          @stage.hooks.run(:before_fork)
          Process.warmup if @app && @settings.compact_before_fork && Process.respond_to?(:warmup)
        end
      end

      # The same for a release that failed to boot, so that the inherited workers stay until the next restart.
      # Without a config, a worker would run with the wrong settings and hooks, so then none can start.
      def keep_workers(configured:)
        @standing_in = true
        @configured = configured
        @stage.notifier.resume
        @stage.plugins.stand_in
        supervise { @supervisor.keep_size }
      end

      private

      def supervise
        @supervisor.adopt(inherited_workers)
        yield
        @stage.stats.of_cluster(@stage.shared_state, @supervisor) { turn until @supervisor.state == :stopped }
        raise BootError, "#{@supervisor.failure} before it served, so the server cannot start." if @supervisor.failure

        @stage.plugins.stopped
        @log.info("Stopped")
        @settings.after_stopped.each(&:call) unless @halted
        @cause
      ensure
        abandon
      end

      def inherited_workers = @stage.exec_state.workers.map { |each| @spawner.adopt(each.index, each.pid, each.slot) }

      def turn
        reach(@supervisor.step)
        pass_on_reopening
        @stage.idle_watch.check { @supervisor.handles.filter_map(&:slot) }
        execute_anew if @stage.restart.passed?
        return if @supervisor.state == :stopped

        handle(next_event(@supervisor.settled? && !@stage.restart.trying? ? SETTLED_INTERVAL : BUSY_INTERVAL))
      end

      def next_event(timeout)
        in_service = %i[running restarting].include?(@supervisor.state)
        in_service ? @stage.next_event_in_service(timeout) : @stage.next_event(timeout)
      end

      def reach(milestone)
        return unless milestone
        return @phased_restart.give_up if milestone == :restart_failed

        @phased_restart.finish
        @stage.announce(@stage.pool_report.result) unless @announced
        @announced = true
        @stage.booted(restarted: milestone == :restarted || @stage.exec_state.restart?)
      end

      def handle(event)
        case event
        when *Inbox::STOPS then stop(event)
        when :backtraces then print_backtraces
        when :reopen then reopen_logs
        else change(event) unless @supervisor.stopping?
        end
      end

      def change(event)
        case event
        when :restart then @stage.restart.try
        when :phased_restart then needs_new_master? ? @stage.restart.try : @phased_restart.start
        when :enter_directory then @phased_restart.enter_directory
        when :grow, :shrink
          event == :grow ? @supervisor.grow : @supervisor.shrink
          @log.info("Workers: #{@supervisor.size}")
        end
      end

      def needs_new_master? = @settings.preload? || @settings.prune_bundler || @standing_in

      def execute_anew
        @stage.before_exec
        workers = @supervisor.handles.map { |child| Restart::ExecState::Worker.new(child.pid, child.index, child.slot) }
        @stage.inbox.post(@stage.restart.execute(@stage.inbox, shared_state: @stage.shared_state, workers:))
      rescue SystemCallError => e
        @stage.pidfiles.restore
        @stage.notifier.resume
        @stage.plugins.start_again
        @log.error("Restart failed: #{e.message}. The old release keeps serving.")
      end

      # Supervisors repeat TERM, and send it after a Ctrl-C, so nothing but a second INT or a halt cuts the wait short.
      def stop(cause)
        @halted = true if cause == :halt || (cause == :interrupt && @interrupted)
        @supervisor.halt if @halted
        @interrupted ||= cause == :interrupt
        return if @cause

        @cause = cause
        @stage.plugins.stopping
        abandon
        return @log.info("Stopping now") if cause == :halt

        @log.info("Stopping once the requests received are done#{" (Ctrl-C again stops now)" if @interrupted}")
      end

      def abandon
        @stage.restart.cancel
        @stage.notifier.stopping
        @stage.shared_state.stop
        @stage.listeners.close
        @supervisor.stop
      end

      def print_backtraces
        Backtraces.print(@log)
        @supervisor.handles.each { |child| child.signal(Backtraces::SIGNAL) if child.phase != :booting }
      end

      def reopen_logs
        @stage.log_files.reopen
        @yet_to_reopen = @supervisor.handles
        @log.info("Reopened the logs")
      end

      # A worker that is booting may not have its traps yet.
      def pass_on_reopening
        @yet_to_reopen, due = (@yet_to_reopen & @supervisor.handles).partition(&:never_served?)
        due.each { |child| child.signal("HUP") }
      end

      def work(index, slot)
        abort "Worker #{index} cannot start, since the config failed to load. Restart the server." unless @configured
        @stage.titles.worker(index)
        @stage.inbox.close
        @stage.probes.leave
        @stage.plugins.leave
        @stage.control.close
        worker = Cluster::WorkerProcess.new(index:, slot:, master_pid: @pid, shared_state: @stage.shared_state,
                                            listeners: @stage.listeners, settings: @settings, log: @log,
                                            log_files: @stage.log_files, pool_report: @stage.pool_report)
        @stage.top_sockets.showing_worker(slot, worker) do
          exit(Worker::PumaFrame.around { worker.run { worker_app } })
        end
      end

      def worker_app = @app || AppLoader.new(@settings).load.tap { @stage.plugins.attach }
    end
  end
end
