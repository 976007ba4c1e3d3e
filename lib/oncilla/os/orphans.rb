# frozen_string_literal: true

require_relative "../base/files"
require_relative "../base/native"
require_relative "../base/service"
require_relative "child_hooks"

module Oncilla
  # Reaps the processes that the kernel hands to this one when their parents die. It does so for a container's first
  # process, and for a master that has asked for them, so as to be the parent of the workers that a template forks.
  #
  # Waiting for any child would take the statuses of the application's own. The kernel gives orphans to the main
  # thread, so they are those of its children that this process did not start.
  # @api private
  class Orphans
    include Service

    INTERVAL = 1.0

    # The inherited pids are those of children whose owners ended with the former program.
    def initialize(inherited_pids:, worker_pids:, adopt: false)
      @pid = Process.pid
      @list = "/proc/self/task/#{@pid}/children"
      @adopt = adopt
      @active = (@pid == 1 || adopt || inherited_pids.any?) && Thread.current == Thread.main && File.readable?(@list)
      @adopts = false
      @own = (children - inherited_pids) | worker_pids
    end

    # The kernel keeps no record of a process's first parent, so children are noted as Ruby starts them.
    def start
      return unless @active

      @adopts = Native.adopt_orphans(@adopt)
      ChildHooks.observe { |pid| @own << pid if Process.pid == @pid }
    end

    def adopts? = @adopts

    def save(state) = state.inherited_pids = children

    # How often `reap` is due, or nil for never.
    def interval = (INTERVAL if @active)

    def reap
      return unless @active

      @own.keep_if { |pid| File.exist?("/proc/#{pid}") } # The pid of one that has been reaped may come round again.
      (read(@list) - @own).each do |pid|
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
