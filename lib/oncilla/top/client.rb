# frozen_string_literal: true

require "io/wait"

require_relative "../base/clock"
require_relative "../base/errors"
require_relative "../base/format"
require_relative "../control/socket_directory"
require_relative "../control/top_protocol"

module Oncilla
  module Top
    # Finds the sockets in a directory, and reads their answers within a time limit.
    # @api private
    class Client
      PIECE = 64 * 1024
      LAST_LINE = /^\{"kind":"end".*\n\z/n
      RETRY_PAUSE = 0.02

      # A field of an answer that holds a tag, a path or a frame, made safe to show.
      def self.text(field) = Format.printable(Control::TopProtocol.unpack(field))

      attr_reader :timeout

      def initialize(directory, timeout:)
        @directory = directory
        @timeout = timeout
      end

      def path = @directory.path

      def entries
        @directory.check
        @directory.entries
      rescue Errno::ENOENT
        []
      rescue SystemCallError, Control::SocketDirectory::Unsafe => e
        raise Error, "cannot use #{path}: #{SystemError.reason(e)}. " \
                     "Run this as the server's user, and give the server's `top_dir` with --dir."
      end

      def servers = entries.select { |entry| entry.role == "server" && @directory.listening?(entry) }.sort_by(&:pid)

      # Waits for the block to give something, since a server has no socket during the `exec` of a restart.
      def retrying(&) = Clock.poll(every: RETRY_PAUSE, within: timeout, &)

      # The answer's lines, by kind. Nil if it does not come whole and in time.
      def ask(entry, question = "")
        converse(@directory.connect(entry), question)
      rescue SystemCallError, IOError
        nil
      end

      private

      def converse(socket, question)
        return unless socket.getpeereid.first == Process.euid

        socket.write(question) unless question.empty?
        answer = read(socket, Clock.now + timeout) or return
        answer.lines.map { |line| Control::TopProtocol.parse(line) }.group_by { |fields| fields[:kind] }
      ensure
        socket.close
      end

      def read(socket, deadline)
        answer = "".b
        until LAST_LINE.match?(answer)
          return unless socket.wait_readable([deadline - Clock.now, 0.0].max)

          answer << socket.readpartial(PIECE)
        end
        answer
      end
    end
  end
end
