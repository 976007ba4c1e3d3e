# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/service"
require_relative "../os/fork_guard"
require_relative "../version"
require_relative "worker_endpoint"
require_relative "socket_directory"
require_relative "top_protocol"

module Oncilla
  module Control
    # Keeps the sockets through which `oncilla top` sees a server. The server's own gives the scoreboard and needs no
    # GVL, so it answers however busy or wedged the app is. Each worker has another for its running requests.
    # @api private
    class TopSockets
      include Service

      def initialize(settings, shared_state:, log:)
        @shared_state = shared_state
        @log = log
        @folder = (path = settings.top_dir) ? SocketDirectory.new(path) : nil
        @heading = TopProtocol.server_line(version: VERSION, tag: settings.tag || File.basename(Dir.pwd))
        @listener = @close_server = nil
      end

      def start = @close_server = publish("server") { |listener| @shared_state.publish(listener.fileno, @heading) }

      def stop = @close_server&.call

      def after_fork = @listener&.close

      # Shows a worker's requests for the length of the block.
      def showing_worker(slot, worker)
        @shared_state.sign(slot)
        close_worker = publish("worker") { |listener| WorkerEndpoint.new(listener, worker).serve_one }
        begin
          yield
        ensure
          close_worker&.call
        end
      end

      private

      # A thread repeats the block. Returns a lambda that ends it and removes the socket.
      def publish(role)
        entry = SocketDirectory::Entry.new(Process.pid, format("%08x", @shared_state.created & 0xffff_ffff), role)
        folder = @folder or return
        listener = listen(folder, entry) or return
        @listener ||= listener
        thread = Thread.new { loop { yield listener } }
        thread.name = "oncilla top #{role}"
        ForkGuard.add(listener)
        -> { withdraw(folder, entry, listener, thread) if Process.pid == entry.pid }
      end

      def listen(folder, entry)
        folder.create
        folder.listen(entry)
      rescue SystemCallError, SocketDirectory::Unsafe => e
        @log.warn("`oncilla top` cannot have its socket in #{folder.path}: #{SystemError.reason(e)}. " \
                  "Set `top_dir` to a directory of your own, or to off.")
        @folder = nil # Workers would only repeat the warning.
      end

      def withdraw(folder, entry, listener, thread)
        thread.kill&.join
        folder.remove(entry)
        ForkGuard.delete(listener)&.close
        folder.sweep
      end
    end
  end
end
