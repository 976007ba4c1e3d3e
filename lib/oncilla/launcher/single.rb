# frozen_string_literal: true

require_relative "../base/format"
require_relative "../worker/puma/request"
require_relative "runner"

module Oncilla
  class Launcher
    # Single mode: this process serves, and there is no master.
    # @api private
    class Single < Runner
      RESTART_POLL_INTERVAL = 0.02

      # The block builds the server for a slot.
      def initialize(launcher, top_sockets:, **common)
        super(launcher, **common) # steep:ignore InsufficientKeywordArguments
        @top_sockets = top_sockets
        @slot = @shared_state.claim(0) || raise(BootError, "the scoreboard is full. Start the server again.")
        @server = yield @slot
        @deadline = @streams_deadline = nil
        @drained = @again = false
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
        @progress.succeed
        until @drained || @halted || time_left&.zero?
          turn(@hot_restart.trying? || @streams_deadline ? RESTART_POLL_INTERVAL : time_left, [@slot])
          advance_restart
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

      def in_service? = @deadline.nil? && @streams_deadline.nil?

      def time_left = @deadline&.then { |time| [time - Clock.now, 0.0].max }

      # The release may have changed again since the trial, so the next program restarts once more.
      def restart(_event) = in_service? ? @hot_restart.try : @again = true

      # Nothing is served from the end of listening to the next boot, so streams get their time before that.
      def advance_restart
        await_streams if @hot_restart.passed?
        deadline = @streams_deadline or return

        if !@server.streams? then retire
        elsif Clock.now >= deadline then retire(older_than: @settings.worker_shutdown_timeout)
        end
      end

      def await_streams
        @streams_deadline = Clock.now + @settings.worker_shutdown_timeout
        return unless @server.streams?

        @server.defer_streams
        text = "Serving until the open streams end, or for #{@settings.worker_shutdown_timeout}s"
        @log.info(text)
        @progress.stage(text)
      end

      # Its connections wait on the hand-off socket, and new ones in the backlog, until the next boot takes them.
      def retire(older_than: nil)
        @streams_deadline = nil
        @deadline = Clock.now + @settings.worker_shutdown_timeout
        @progress.stage("Finishing the requests received")
        @server.retire(older_than:)
      end

      # It may follow `retire`, since a restart can still turn into a stop.
      def drain
        @streams_deadline = nil
        @deadline ||= Clock.now + @settings.worker_shutdown_timeout
        @server.drain(interrupted: @interrupted)
      end

      def exec_alone
        @shared_state.free(@slot)
        @launcher.restart if @again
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
