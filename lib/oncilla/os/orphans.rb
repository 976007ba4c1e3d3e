# frozen_string_literal: true

require_relative "../base/files"
require_relative "../base/service"
require_relative "child_hooks"

module Oncilla
  # As a container's first process, reaps the processes that the kernel hands to it when their parents die.
  #
  # Waiting for any child would take the statuses of the application's own. The kernel gives orphans to the main
  # thread, so they are those of its children that this process did not start.
  # @api private
  class Orphans
    include Service

    INTERVAL = 1.0
    MAIN_THREAD = "/proc/self/task/1/children"

    # The inherited pids are those of children whose owners ended with the former program.
    def initialize(inherited_pids:, worker_pids:)
      @active = Process.pid == 1 && Thread.current == Thread.main && File.readable?(MAIN_THREAD)
      @own = (children - inherited_pids) | worker_pids
    end

    # The kernel keeps no record of a process's first parent, so children are noted as Ruby starts them.
    def start = (ChildHooks.observe { |pid| @own << pid if Process.pid == 1 } if @active)

    def save(state) = state.inherited_pids = children

    # How often `reap` is due, or nil for never.
    def interval = (INTERVAL if @active)

    def reap
      return unless @active

      @own.keep_if { |pid| File.exist?("/proc/#{pid}") } # The pid of one that has been reaped may come round again.
      (read(MAIN_THREAD) - @own).each do |pid|
        Process.wait(pid, Process::WNOHANG)
      rescue Errno::ECHILD
        next
      end
    end

    private

    def children = @active ? Dir["/proc/self/task/*/children"].flat_map { |list| read(list) } : []

    def read(list) = Files.read_kernel(list).split.map(&:to_i)
  end
end
