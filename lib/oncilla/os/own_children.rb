# frozen_string_literal: true

require_relative "child_hooks"

module Oncilla
  # The children that this process has started itself, whose statuses belong to the code that started them.
  # The kernel keeps no record of a process's first parent, so they are noted as Ruby starts them.
  # @api private
  module OwnChildren
    @pids = {}

    class << self
      # Notes the given children, and every one that is started from now on.
      def track(pids)
        pids.each { |pid| note(pid) }
        ChildHooks.observe(self)
      end

      # Workers inherit the hooks, and have no use for the notes.
      def note(pid) = (@pids[pid] = true if Process.pid == 1)

      # Forgets those that have been collected, whose pids may come round again.
      def to_a
        pids, collected = @pids.keys.partition { |pid| File.exist?("/proc/#{pid}") }
        collected.each { |pid| @pids.delete(pid) }
        pids
      end
    end
  end
end
