# frozen_string_literal: true

require "socket"

require_relative "../os/socket_file"

module Oncilla
  module Listen
    # A listening Unix socket, and the file that stands for it unless its name is abstract.
    # @api private
    class UnixListener
      def self.open(bind, backlog:)
        address = address_of(bind)
        remove_stale_file(bind.path, address) unless bind.abstract?
        socket = Socket.new(:UNIX, :STREAM)
        socket.bind(address)
        # Nobody can connect before `listen`, so this needs no umask, which belongs to the whole process.
        File.chmod(bind.mode, bind.path) unless bind.abstract?
        new(socket, bind, backlog:)
      rescue SystemCallError
        socket&.close
        raise
      end

      def self.address_of(bind)
        Addrinfo.unix(bind.abstract? ? bind.path.sub("@", "\0") : bind.path)
      rescue ArgumentError
        raise Errno::ENAMETOOLONG
      end

      def self.remove_stale_file(path, address)
        return unless File.exist?(path)
        raise Errno::ENOTSOCK unless File.socket?(path)

        File.unlink(path) unless SocketFile.bound?(address)
      end

      private_class_method :address_of, :remove_stale_file

      attr_accessor :socket
      attr_reader :url

      def initialize(socket, bind, backlog:)
        @socket = socket
        @backlog = backlog
        @owner = Process.pid
        @path = File.absolute_path(bind.path) unless bind.abstract?
        @url = "unix://#{@path || bind.path}"
        @identity = identity
      end

      def listen = socket.listen(@backlog)

      def attach(engine) = engine.listen(socket.fileno, nil, false, false)

      def per_worker? = false

      # Leaves the file alone in a forked child, and if another server has put its own there since.
      def close
        path = @path
        File.unlink(path) if path && Process.pid == @owner && @identity == identity
      rescue SystemCallError
        nil # The next server removes it as stale.
      ensure
        socket.close
      end

      private

      def identity
        @path&.then { |path| File.stat(path) }&.then { |stat| [stat.dev, stat.ino] }
      rescue Errno::ENOENT
        nil
      end
    end
  end
end
