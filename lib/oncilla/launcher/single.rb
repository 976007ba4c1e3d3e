# frozen_string_literal: true

require_relative "../base/format"
require_relative "../worker/puma/request"
require_relative "runner"

module Oncilla
  class Launcher
    # Single mode: this process serves, and there is no master.
    # @api private
    class Single < Runner
      TRIAL_POLL_INTERVAL = 0.02

      # The block builds the server for a slot.
      def initialize(launcher, top_sockets:, **common)
        super(launcher, **common) # steep:ignore InsufficientKeywordArguments
        @top_sockets = top_sockets
        @slot = @shared_state.claim(0) || raise(BootError, "the scoreboard is full. Start the server again.")
        @server = yield @slot
        @deadline = nil
        @drained = false
      end

      def run = Worker::PumaFrame.around { super }

      private

      def serve
        @top_sockets.showing_worker(@slot, @server) do
          @launcher.live_stats.of_slot(@shared_state, @slot) { serve_until_drained }
        end
        exec_alone unless @cause
      end

      def serve_until_drained
        @server.start { @launcher.inbox.post(:drained) }
        retire_inherited_workers
        announce(@server.ceiling.summary)
        booted
        until @drained || @halted || time_left&.zero?
          turn(@hot_restart.trying? ? TRIAL_POLL_INTERVAL : time_left, [@slot])
          retire if @hot_restart.passed?
        end
      ensure
        report(@server.halt)
      end

      # Before this restart, the server may have been a cluster.
      def retire_inherited_workers
        workers = inherited_workers
        (@spawner.indexes - [0]).each { |index| @spawner.close_index(index) }
        workers.each(&:retire).each { |worker| Process.detach(worker.pid) }
      end

      def handle(event) = event == :drained ? @drained = true : super

      def in_service? = @deadline.nil?

      def time_left = @deadline&.then { |time| [time - Clock.now, 0.0].max }

      def restart(_event) = (@hot_restart.try if in_service?)

      # Its connections wait on the hand-off socket, and new ones in the backlog, until the next boot takes them.
      def retire
        @deadline = Clock.now + @settings.worker_shutdown_timeout
        @server.retire
      end

      # It may follow `retire`, since a restart can still turn into a stop.
      def drain
        @deadline ||= Clock.now + @settings.worker_shutdown_timeout
        @server.drain(interrupted: @interrupted)
      end

      def exec_alone
        @shared_state.free(@slot)
        @cause = exec_restart([])
      rescue SystemCallError => e
        raise BootError, "cannot restart: #{e.message}. Start the server again."
      end

      def report(cut_off)
        return unless cut_off.positive?

        reason = " after #{@settings.worker_shutdown_timeout}s (worker_shutdown_timeout)" if time_left&.zero?
        @log.warn("cut off #{Format.count(cut_off, "unfinished request")}#{reason}")
      end
    end
  end
end
