# frozen_string_literal: true

require_relative "own_children"

module Oncilla
  # As a container's first process, collects the processes that the kernel hands to it when their parents die.
  #
  # Waiting for any child would take the statuses of the application's own. The kernel gives orphans to the main
  # thread, so they are those of its children that this process did not start.
  # @api private
  class Orphans
    INTERVAL = 1.0
    MAIN_THREAD = "/proc/self/task/1/children"

    # Make it before the application loads. A child that is there already may be the config file's or a host's,
    # unless the exec_state says that it is older than this program.
    def initialize(exec_state)
      @active = Process.pid == 1 && Thread.current == Thread.main && File.readable?(MAIN_THREAD)
      OwnChildren.track((children - exec_state.inherited_pids) | exec_state.workers.map(&:pid)) if @active
    end

    # Takes the next event from the inbox, or returns nil after the timeout. It may do so sooner.
    def collect_while_waiting(inbox, timeout)
      return inbox.take(timeout:) unless @active

      (read(MAIN_THREAD) - OwnChildren.to_a).each { |pid| collect(pid) }
      inbox.take(timeout: [timeout, INTERVAL].compact.min)
    end

    # Those of every thread, if this process collects orphans. After an exec, their owners are gone.
    def children = @active ? Dir["/proc/self/task/*/children"].flat_map { |list| read(list) } : []

    private

    def read(list)
      File.read(list).split.map(&:to_i)
    rescue Errno::ENOENT, Errno::ESRCH
      [] # The thread has ended.
    end

    def collect(pid)
      Process.wait(pid, Process::WNOHANG)
    rescue Errno::ECHILD
      nil
    end
  end
end
