# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../os/child_hooks"

module Oncilla
  class Plugins
    # The processes that plugins start. A restart keeps the server's pid, so a child that its plugin does not stop
    # would see no change, and run on beside the one that the next program starts.
    # @api private
    class Children
      POLL_INTERVAL = 0.01

      def initialize(grace:)
        @grace = grace
        @pids = []
        @owner = Process.pid
      end

      # Notes the children that this thread starts within the block.
      def tracking
        @observed ||= ChildHooks.observe { |pid| @pids << pid if Thread.current == @tracked_thread }
        @tracked_thread = Thread.current
        yield
      ensure
        @tracked_thread = nil
      end

      # Sends TERM to those that are left, and KILL to those that outlast the grace period.
      def stop
        return unless Process.pid == @owner

        signal("TERM")
        Clock.poll(every: POLL_INTERVAL, within: @grace) { running.empty? }
        signal("KILL")
        Clock.poll(every: POLL_INTERVAL) { running.empty? }
      end

      private

      def signal(name)
        running.each do |pid|
          Process.kill(name, pid)
        rescue Errno::ESRCH
          nil # Its plugin has just collected it.
        end
      end

      def running
        @pids.keep_if do |pid|
          Process.wait(pid, Process::WNOHANG).nil?
        rescue Errno::ECHILD
          false
        end
      end
    end
  end
end
