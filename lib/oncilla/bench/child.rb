# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/format"
require_relative "../os/exit_status"
require_relative "process_tree"

module Oncilla
  module Bench
    # A server or a load tool, in a process group of its own, so that Ctrl-C reaches only the benchmark.
    # @api private
    class Child
      # A Rails backtrace takes tens of kilobytes, and the message comes before it.
      TAIL_BYTES = 1 << 20

      # Yields the child, and ends it with all that it has started, whatever the block does.
      def self.run(command, stop_timeout:, env:, folder:, log:, cpus:)
        child = new(command, env:, folder:, log:, cpus:)
        begin
          yield child
        ensure
          child.stop(stop_timeout)
        end
      end

      attr_reader :pid

      def initialize(command, env:, folder:, log:, cpus:)
        @log = log
        line = cpus ? ["taskset", "-c", cpus, *command] : command
        @pid = File.open(log, "w") do |output|
          spawn(env, line.fetch(0), *line.drop(1), chdir: folder, pgroup: true, unsetenv_others: true,
                                                   in: File::NULL, out: output, err: output)
        end
        @waiter = Process.detach(pid)
      end

      def alive? = @waiter.alive?

      def ends_within?(seconds) = !@waiter.join(seconds).nil?

      # How it ended, and what its output says of that.
      def fate = "#{alive? ? "is running" : ExitStatus.describe(@waiter.value)}. Its output says:\n#{tail}"

      def processes = ProcessTree.new(pid)

      # A shell may end before the server that it started, and Pitchfork's workers lead groups of their own.
      def stop(seconds)
        targets = [-pid]
        begin
          targets.concat(processes.detached_pids)
          signal("TERM", -pid)
          Clock.poll(every: 0.02, within: seconds) { targets.keep_if { |target| signal(0, target) }.empty? }
        ensure
          targets.each { |target| signal("KILL", target) }
          @waiter.join
        end
      end

      private

      def tail = Format.error_in(File.binread(@log, nil, [File.size(@log) - TAIL_BYTES, 0].max))

      # macOS gives EPERM for a group of zombies.
      def signal(name, target)
        Process.kill(name, target)
      rescue Errno::ESRCH, Errno::EPERM
        nil
      end
    end
  end
end
