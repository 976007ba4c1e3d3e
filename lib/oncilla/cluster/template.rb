# frozen_string_literal: true

require_relative "../os/child_hooks"
require_relative "../os/exit_status"

module Oncilla
  module Cluster
    # A template as the master sees it. Its phase only moves on: :preparing, :ready, :leaving.
    # @api private
    class Template
      attr_reader :handle, :phase

      def initialize(handle, settings:, log:, clock:)
        @handle = handle
        @settings = settings
        @log = log
        @clock = clock
        @phase = :preparing
        @deadline = clock.now + settings.worker_boot_timeout + settings.warm_up_budget + settings.template_timeout
      end

      def ready? = phase == :ready

      def preparing? = phase == :preparing

      # Returns whether it has just become ready.
      def observe
        ended = handle.ended? # First, so that its last message is read.
        message = handle.channel.read
        dismiss if message == ["refused"]
        return lose(ExitStatus.describe(handle.status)) if ended
        return lose("did not get ready within #{@settings.worker_boot_timeout}s (worker_boot_timeout)") if overdue?

        (@phase = :ready) == :ready if preparing? && message == ["ready"]
      end

      # Returns the pid of the worker at the other end of the channel, or nil if the template has failed.
      def fork(assignment, channel, theirs, sockets)
        handle.channel.write("fork", assignment.index, assignment.slot, assignment.check,
                             sockets: [theirs.to_io, *sockets])
        theirs.close
        case channel.read(timeout: @settings.template_timeout)
        in [pid] then ChildHooks.report(Integer(pid)).tap { channel.write("go") }
        in [] then lose("did not fork within #{@settings.template_timeout}s (template_timeout)")
        else give_up("could not fork")
        end
      end

      def reopen_logs = handle.channel.write("reopen")

      def give_up(reason)
        @log.warn("#{self} #{reason}. Workers no longer fork from it.") unless phase == :leaving
        dismiss
        nil
      end

      def dismiss
        return if phase == :leaving

        @phase = :leaving
        @deadline = @clock.now + @settings.template_timeout
        handle.channel.close
        handle.signal("TERM")
      end

      def to_s = "Template (pid #{handle.pid})"

      private

      def overdue? = !ready? && @clock.now > @deadline

      def lose(reason)
        give_up(reason)
        handle.kill
        nil
      end
    end
  end
end
