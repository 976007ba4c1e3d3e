# frozen_string_literal: true

require_relative "../base/files"

module Oncilla
  # The memory and threads that Linux will grant this process's control group, under version 2 or version 1.
  # @api private
  class Cgroup
    # The line in /proc/self/cgroup, the mount point, the files for the limit and the usage, and the key in
    # memory.stat for the cache that the kernel gives up first.
    Version = Struct.new(:line, :mount, :limit, :usage, :cache)
    VERSIONS = [
      Version.new(/^0::(.*)$/, "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
      Version.new(/^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$/, "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                  "memory.usage_in_bytes", "total_inactive_file")
    ].freeze
    TASKS = [Version.new(/^0::(.*)$/, "sys/fs/cgroup", "pids.max"),
             Version.new(/^\d+:(?:\w+,)*pids(?:,\w+)*:(.*)$/, "sys/fs/cgroup/pids", "pids.max")].freeze

    def initialize(root: "/")
      @root = root
    end

    # True where there is no limit, or no such thing as a control group.
    def room_for?(bytes)
      VERSIONS.all? { |version| groups(version).all? { |group| room_in(group, version) >= bytes } }
    end

    # The most threads and processes that it may have, or nil.
    def task_limit
      limits = TASKS.flat_map { |version| groups(version).map { |group| Files.read_kernel(group, version.limit) } }
      limits.filter_map { |text| Integer(text, exception: false) }.min
    end

    private

    # Each ancestor's limit holds too. In a container, the mount point may be the group itself whatever its path.
    def groups(version)
      names = Files.read_kernel(@root, "proc/self/cgroup")[version.line, 1]&.scan(%r{[^/]+})&.flatten or return []
      (0..names.size).map { |depth| File.join(@root, version.mount, *names.take(depth)) }
    end

    def room_in(group, version)
      limit = Integer(Files.read_kernel(group, version.limit), exception: false) or return Float::INFINITY
      cache = Files.read_kernel(group, "memory.stat")[/^#{version.cache} (\d+)/, 1].to_i
      limit - Files.read_kernel(group, version.usage).to_i + cache
    end
  end
end
