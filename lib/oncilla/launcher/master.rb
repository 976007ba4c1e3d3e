# frozen_string_literal: true

require_relative "../cluster/supervisor"
require_relative "runner"

module Oncilla
  class Launcher
    # Cluster mode: this process serves nothing. It passes signals and time to a supervisor, which keeps the workers.
    # @api private
    class Master < Runner
      BUSY_INTERVAL = 0.01
      SETTLED_INTERVAL = 0.2

      # Inherited workers are replaced. If this program's release has failed to boot, they stay until the next restart.
      def initialize(launcher, phased_restart:, pool_report:, failed:, **common)
        super(launcher, **common) # steep:ignore InsufficientKeywordArguments
        @phased_restart = phased_restart
        @pool_report = pool_report
        @failed = failed
        @supervisor = Cluster::Supervisor.new(@spawner, settings: @settings, log: @log)
        @announced = @restarted = false
        @yet_to_reopen = []
      end

      def run
        super
      ensure
        drain
      end

      private

      def serve
        @supervisor.adopt(inherited_workers)
        @failed ? keep_workers : replace_workers
        @launcher.live_stats.of_cluster(@shared_state, @supervisor) { step until @supervisor.state == :stopped }
        raise BootError, "#{@supervisor.failure} before it served, so the server cannot start." if @supervisor.failure
      end

      def replace_workers
        @supervisor.restart
        @hooks.run(:before_fork)
        Process.warmup if @settings.preload? && @settings.compact_before_fork && Process.respond_to?(:warmup)
      end

      def keep_workers
        @notifier.resume
        @plugins.skip_events
        @supervisor.keep_size
      end

      def step
        @supervisor.halt if @halted
        reach(@supervisor.step)
        report_progress unless @hot_restart.trying?
        pass_on_reopening
        exec_with_workers if @hot_restart.passed?
        return if @supervisor.state == :stopped

        idle = @supervisor.settled? && !@hot_restart.trying?
        turn(idle ? SETTLED_INTERVAL : BUSY_INTERVAL, @supervisor.handles.filter_map(&:slot))
      end

      def reach(milestone)
        return unless milestone
        return @phased_restart.give_up(@supervisor.restart_failure) if milestone == :restart_failed

        @restarted = @phased_restart.finish || milestone == :restarted || @state.restart? # Also in the first boot.
        announce(@pool_report.read || @launcher.thread_ceiling) unless @announced
        @announced = true
        booted(restarted: milestone == :restarted || @state.restart?)
      end

      # A restart has succeeded once no old worker takes another connection.
      def report_progress
        if @supervisor.state == :restarting
          count = "#{@supervisor.up_to_date} of #{@supervisor.size} workers serve the new release"
          @progress.stage(@supervisor.templates.warming_up? ? "Warming up" : count)
        elsif @restarted && @supervisor.workers.none? { |each| each.outdated? && each.handle.phase == :serving }
          @restarted = false
          @progress.succeed
        end
      end

      def handle(event)
        case event
        when :enter_directory then @phased_restart.enter_directory unless @supervisor.stopping?
        when :grow, :shrink then resize(event) unless @supervisor.stopping?
        when :refork then @supervisor.templates.request
        else super
        end
      end

      def resize(event)
        event == :grow ? @supervisor.grow : @supervisor.shrink
        @log.info("Workers: #{@supervisor.size}")
      end

      def in_service? = %i[running restarting].include?(@supervisor.state)

      def drain = @supervisor.stop

      def restart(event)
        return if @supervisor.stopping?

        @restarted = false
        needs_new_master = event == :restart || @settings.preload? || @settings.prune_bundler || @failed
        needs_new_master ? @hot_restart.try : @phased_restart.start(@supervisor)
      end

      def exec_with_workers
        end_templates
        handle(exec_restart(@supervisor.handles))
      rescue SystemCallError => e
        @plugins.start_again
        @progress.fail("#{e.message}. The old release keeps serving.")
      end

      # They hold the old release, and the next program would not know them.
      def end_templates
        templates = @supervisor.templates
        templates.discard
        Clock.poll(every: BUSY_INTERVAL) { templates.tap(&:observe).empty? }
      end

      def print_backtraces
        super
        @supervisor.handles.reject(&:never_served?).each { |worker| worker.signal(Backtraces::SIGNAL) }
      end

      def reopen_logs
        super
        @supervisor.templates.reopen_logs
        @yet_to_reopen = @supervisor.handles
      end

      # A worker that is booting may not have its traps yet.
      def pass_on_reopening
        @yet_to_reopen, due = (@yet_to_reopen & @supervisor.handles).partition(&:never_served?)
        due.each { |worker| worker.signal("HUP") }
      end
    end
  end
end
