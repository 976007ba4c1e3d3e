# frozen_string_literal: true

require_relative "../os/exit_status"
require_relative "exec_state"

module Oncilla
  module Restart
    # The throwaway process in which a release boots first. What it writes to stderr goes to the log, and is kept,
    # since that is where any kind of failure gives its cause.
    # @api private
    class Trial
      KEPT_BYTES = 1 << 20

      attr_reader :output

      # The block spawns the process, in a group of its own, with the stream that it is given as stderr.
      def initialize(log:)
        # @type var writer: untyped
        @log = log
        @output = "".b
        @reader, writer = IO.pipe
        @waiter = Process.detach(yield(writer))
      ensure
        writer&.close
        @reader&.close unless @waiter
      end

      # Call it often.
      def running? = @waiter.alive?.tap { relay }

      def passed? = @waiter.value&.exitstatus == ExecState::TRIAL_PASSED

      def fate = ExitStatus.describe(@waiter.value)

      # Also ends whatever its application has started.
      def kill
        Process.kill("KILL", -@waiter.pid)
      rescue Errno::ESRCH, Errno::EPERM
        nil
      ensure
        @reader.close
      end

      private

      def relay
        piece = @reader.read_nonblock(KEPT_BYTES, exception: false)
        return unless piece.is_a?(String)

        @log.forward(piece)
        @output << piece if @output.bytesize < KEPT_BYTES
      end
    end
  end
end
