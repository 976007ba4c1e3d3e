# frozen_string_literal: true

require "etc"

require_relative "../base/files"

module Oncilla
  module Bench
    # The hardware that a benchmark runs on. Only Linux tells its model and memory.
    # @api private
    module Machine
      def self.to_h
        { system: Etc.uname.values_at(:sysname, :release, :machine).join(" "), processors: Etc.nprocessors,
          model: field("cpuinfo", "model name"), memory_bytes: field("meminfo", "MemTotal")&.to_i&.*(1024) }
      end

      def self.allowed_processors = field("self/status", "Cpus_allowed_list")

      def self.field(file, name) = Files.read_kernel("/proc", file)[/^#{name}\s*:\s*(.*)/, 1]
      private_class_method :field
    end
  end
end
