# frozen_string_literal: true

module Bench
  module RealApp
    # Moves running processes between CPUs, which are given as a list for taskset.
    module Affinity
      # A thread that ends meanwhile makes taskset fail, so it gets a second try.
      def self.set(pid, cpus)
        command = ["taskset", "--all-tasks", "--pid", "--cpu-list", cpus, pid.to_s]
        2.times.any? { system(*command, out: File::NULL) } or raise Error, "Cannot move process #{pid} to CPUs #{cpus}"
      end

      # Keeps this process on those CPUs during the block.
      def self.within(cpus)
        before = File.read("/proc/self/status")[/^Cpus_allowed_list:\s+(\S+)/, 1]
        set(Process.pid, cpus)
        yield
      ensure
        set(Process.pid, before)
      end
    end
  end
end
