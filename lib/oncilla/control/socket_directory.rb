# frozen_string_literal: true

require "socket"

require_relative "../base/errors"
require_relative "../os/socket_file"

module Oncilla
  module Control
    # The directory of one user's sockets. Each is named PID-SERVER_ID.ROLE, since the pid of the process that
    # listens is unique neither among containers nor among the servers of one process.
    # @api private
    class SocketDirectory
      # Another user could put a socket of their own in this directory.
      class Unsafe < Error; end

      NAME = /\A([1-9]\d{0,8})-(\h{8})\.(server|worker)\z/
      Entry = Struct.new(:pid, :server_id, :role)
      # The least that any system allows.
      LONGEST_ADDRESS = 103
      BACKLOG = 16
      # During `bind`, a socket can look stale to the process's other servers.
      LOCK = Mutex.new

      attr_reader :path

      def initialize(path)
        @path = File.absolute_path(path)
      end

      def create
        Dir.mkdir(path, 0o700)
      rescue Errno::EEXIST
        nil # Whoever made it, `check` decides.
      end

      def check
        stat = File.stat(path)
        raise Errno::ENOTDIR unless stat.directory?

        stranger = [File.lstat(path).uid, stat.uid].find { |uid| uid != Process.euid }
        raise Unsafe, "it belongs to user #{stranger}, and this is user #{Process.euid}" if stranger
        raise Unsafe, format("others can write to it (mode %o)", stat.mode & 0o7777) if stat.mode.anybits?(0o022)
      end

      def entries
        Dir.children(path).filter_map do |name|
          NAME.match(name.b)&.then { |match| Entry.new(match[1].to_i, match[2].to_s, match[3].to_s) }
        end
      end

      def listen(entry)
        check
        sweep
        socket = Socket.new(:UNIX, :STREAM)
        LOCK.synchronize { addressing(entry) { |address| socket.bind(address) } }
        File.chmod(0o600, file(entry)) # Nobody can connect yet, so this needs no umask.
        socket.listen(BACKLOG)
        socket
      rescue SystemCallError
        socket&.close
        raise
      end

      # Never waits: a listener whose backlog is full raises an error.
      def connect(entry)
        socket = Socket.new(:UNIX, :STREAM)
        addressing(entry) { |address| socket.connect_nonblock(address) }
        socket
      rescue SystemCallError
        socket&.close
        raise
      end

      def listening?(entry)
        addressing(entry) { |address| SocketFile.bound?(address) }
      rescue SystemCallError
        false
      end

      def remove(entry)
        File.unlink(file(entry)) if File.lstat(file(entry)).socket?
      rescue SystemCallError
        nil # It is gone, or a later sweep takes it.
      end

      # Removes what killed processes have left, and this one before the `exec` of a restart.
      def sweep
        LOCK.synchronize do
          suspects = entries.select { |entry| entry.pid == Process.pid || !SocketDirectory.alive?(entry.pid) }
          suspects.each { |entry| remove(entry) unless listening?(entry) }
        end
      rescue SystemCallError
        nil # The directory itself is gone.
      end

      def self.alive?(pid)
        Process.kill(0, pid).positive?
      rescue Errno::ESRCH, Errno::EPERM
        false
      end

      private

      def name(entry) = "#{entry.pid}-#{entry.server_id}.#{entry.role}"

      def file(entry) = File.join(path, name(entry))

      # An address is far shorter than a path may be. On Linux, an open directory has a short name too.
      def addressing(entry)
        return yield Addrinfo.unix(file(entry)) if file(entry).bytesize <= LONGEST_ADDRESS
        raise Errno::ENAMETOOLONG unless File.directory?("/proc/self/fd")

        File.open(path) { |handle| yield Addrinfo.unix("/proc/self/fd/#{handle.fileno}/#{name(entry)}") }
      end
    end
  end
end
