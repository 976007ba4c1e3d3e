# frozen_string_literal: true

require_relative "../base/files"
require_relative "../os/descriptor"
require_relative "socket_origins"

module Oncilla
  module Cluster
    # Finds what this process has gained since its fork, and another fork could not safely inherit. A thread would be
    # missing there, and a connection, pipe or file position would be shared.
    # @api private
    class ForkAudit
      # The server's log and Timeout start theirs again, and jemalloc has its own fork handlers.
      RESTARTED = ["oncilla log writer", "Timeout", "jemalloc_bg_thd"].freeze
      # An idle thread of concurrent-ruby's pools, which notice a fork. That of its timers is not idle.
      IDLE_POOL_FRAME = %r{\A<internal:|/concurrent/(?!executor/timer_set|scheduled_task)}
      LIBRARY = RbConfig::CONFIG.fetch("rubylibdir")

      # Make it right after the fork. What the app's fork handlers have started by then, they will start again.
      def initialize(fork_safe)
        @fork_safe = fork_safe
        @threads = Thread.list
        @native_threads = native_threads
        @descriptors = Descriptor.all
        @passing = []
      end

      # Each in words, with where it came from.
      def findings
        found = threads.map { |thread| describe_thread(thread) } +
                foreign_threads.map { |name| "thread #{name.inspect}, started by a C library" } +
                descriptors.filter_map { |descriptor| describe_descriptor(descriptor) }
        found.reject { |text| @fork_safe.any? { |part| text.b.include?(part.b) } }.uniq
      end

      # Within the block, these are no findings.
      def apart_from(sockets)
        @passing = sockets.map(&:fileno)
        yield
      ensure
        @passing = []
      end

      # In a fork. An earlier template may have opened them.
      def unshare_files
        Descriptor.all.select { |each| each.number > 2 && File.file?(each.path) && each.read_only? }.each(&:unshare)
      end

      private

      def descriptors = (Descriptor.all - @descriptors).reject { |each| @passing.include?(each.number) }

      def threads = (Thread.list - @threads).reject { |thread| explained?(thread) }

      # Rails and other gems mark the threads that they start again with :fork_safe.
      def explained?(thread)
        return true if thread.thread_variable_get(:fork_safe) || RESTARTED.include?(thread.name)
        return true if thread.is_a?(Process::Waiter)

        paths = thread.backtrace_locations.to_a.map { |frame| frame.path.to_s }
        thread.stop? && paths.any? && paths.all?(IDLE_POOL_FRAME)
      end

      # Id => name, of those that run no Ruby thread.
      def native_threads
        ids = Dir.children("/proc/self/task").map(&:to_i) - Thread.list.map(&:native_thread_id)
        ids.to_h { |id| [id, Files.read_kernel("/proc/self/task/#{id}/comm").chomp] }
      end

      # Ruby replaces its timer thread at each `system`, so its own are known only by their number. Under M:N it keeps
      # more, which have the names of the threads that caused them.
      def foreign_threads
        now = native_threads.reject { |_, name| RESTARTED.include?(name) }
        return [] if now.size <= @native_threads.size

        names = now.except(*@native_threads.keys).values
        RUBY_DESCRIPTION.include?("+MN") ? names.grep_v(/\A(oncilla|ruby)|\.r[bu*]|\*\z/) : names
      end

      def describe_thread(thread)
        start = thread.inspect[/ (\S+:\d+) \w+>\z/, 1]
        ["thread #{(thread.name || "without a name").inspect}", start&.then { "started at #{_1}" },
         place(thread.backtrace_locations)&.then { "now at #{_1}" }].compact.join(", ")
      end

      def describe_descriptor(descriptor)
        return describe_socket(descriptor) if descriptor.socket?
        return if File.chardev?(descriptor.path) || File.directory?(descriptor.path)
        return "descriptor #{descriptor.number}, #{descriptor.link}" unless File.file?(descriptor.path)

        "file #{descriptor.link}, open for writing" unless descriptor.read_only? || descriptor.appends?
      end

      # Datagrams, as for StatsD or syslog, do not mix.
      def describe_socket(descriptor)
        socket = descriptor.socket
        return if socket.local_address.socktype == Socket::SOCK_DGRAM

        origin = place(SocketOrigins.of(descriptor.number))
        "socket #{address_of(socket)}, opened #{origin ? "at #{origin}" : "by a C library, or as the app loaded"}"
      rescue SystemCallError
        nil # It has just closed.
      end

      def address_of(socket)
        "to #{socket.remote_address.inspect_sockaddr}"
      rescue Errno::ENOTCONN
        "on #{socket.local_address.inspect_sockaddr}"
      end

      # The innermost frame outside Ruby's library, and that of the app if it is another.
      def place(frames)
        outside = frames.to_a.reject { |frame| frame.path.to_s.start_with?(LIBRARY, "<internal:") }
        own = outside.find { |frame| frame.path.to_s.b.match?(%r{\A#{Regexp.escape(Dir.pwd.b)}/(?!.*/gems/)}n) }
        [outside.first, own].compact.map { |frame| "#{frame.path}:#{frame.lineno}" }.uniq.join(" from ") if outside.any?
      end
    end
  end
end
