# frozen_string_literal: true

require "etc"

require_relative "../base/files"

module Oncilla
  module Bench
    # What a server's processes use together, from Linux's /proc. Elsewhere the figures are nil.
    # @api private
    class ProcessTree
      Entry = Struct.new(:pid, :parent, :group, :ticks)

      def initialize(leader)
        @leader = leader
      end

      # The pids of those that have left the leader's group.
      def detached_pids = members.reject { |member| member.group == @leader }.map(&:pid)

      # With that of the children which have ended.
      def cpu_seconds = total(members.map(&:ticks))&.fdiv(Etc.sysconf(Etc::SC_CLK_TCK).to_i)

      # The proportional set size in bytes, in which a shared page counts once.
      def pss
        kibibytes = members.filter_map { |member| read(member.pid, "smaps_rollup")[/^Pss:\s+(\d+)/, 1] }
        total(kibibytes.map { |count| count.to_i * 1024 })
      end

      private

      def total(numbers) = (numbers.sum if numbers.any?)

      # A worker may have left the group, or lost its parent.
      def members
        entries = Dir.glob("[0-9]*", base: "/proc").filter_map { |pid| entry(pid.to_i) }
        found, others = entries.partition { |entry| entry.group == @leader }
        found.each { |member| found.concat(others.select { |other| other.parent == member.pid }) }
      end

      def entry(pid)
        fields = read(pid, "stat").rpartition(") ").last.split.map(&:to_i)
        Entry.new(pid, fields.fetch(1), fields.fetch(2), fields.values_at(11..14).compact.sum) if fields.any?
      end

      def read(pid, name) = Files.read_kernel("/proc/#{pid}/#{name}")
    end
  end
end
