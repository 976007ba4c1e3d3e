# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/native"
require_relative "../os/fork_guard"
require_relative "../os/signals"
require_relative "assignment"
require_relative "channel"
require_relative "known_libraries"

module Oncilla
  module Cluster
    # The life of a template: a process that has run the app's code, serves nothing, and forks workers for the master.
    #
    #   to the master     ready | refused
    #   from the master   fork INDEX SLOT CHECK, with the worker's channel and listeners | reopen
    #
    # @api private
    class TemplateProcess
      SIGNALS = { "TERM" => :leave, "QUIT" => :leave }.freeze
      SETTLING_INTERVAL = 0.05
      # Its workers start at its size, so a larger share of memory_limit would have them replaced at once.
      LARGEST_SHARE = 0.9

      def initialize(settings, channel:, inbox:, audit:, hooks:, listeners:, log_files:, log:)
        @settings = settings
        @channel = channel
        @inbox = inbox
        @audit = audit
        @hooks = hooks
        @listeners = listeners
        @log_files = log_files
        @log = log
      end

      # Returns when it is dismissed or refused. In each worker, it yields an assignment and a channel.
      def run(index, &)
        Signals.new(@inbox, SIGNALS).start
        @hooks.run(:before_refork)
        @hooks.run(:after_mold_promotion, index)
        obey(&) if prepare && @channel.write("ready")
        @hooks.run(:before_mold_shutdown, index)
      end

      private

      def prepare
        release
        GC.start # Closes what the app has forgotten to.
        return false unless fork_safe?(within: @settings.template_timeout)

        Process.warmup if @settings.compact_before_fork && Process.respond_to?(:warmup)
        size = Native.trim_memory
        limit = @settings.memory_limit
        !limit || size <= limit * LARGEST_SHARE || refuse(["a size of #{size >> 20}MiB, too close to memory_limit"])
      end

      def fork_safe?(within:)
        findings = [] #: Array[String]
        Clock.poll(every: SETTLING_INTERVAL, within:) do
          findings = @audit.findings
          release if findings.any?
          findings.empty? || dismissed?
        end
        return findings.empty? if findings.empty? || dismissed?

        refuse(findings, "End them in `before_refork`, or list those that a fork does not harm in `fork_safe`.")
      end

      def release
        KnownLibraries.release
      rescue StandardError => e
        @log.exception(e, "closing a template's connections") unless @release_failed
        @release_failed = true
      end

      def refuse(findings, remedy = nil) # rubocop:disable Naming/PredicateMethod
        @log.warn("Pid #{Process.pid} cannot be the template, since it has these:", [*findings, remedy].compact)
        @channel.write("refused")
        false
      end

      def dismissed? = @dismissed ||= @inbox.take_all.include?(:leave)

      def obey(&)
        until dismissed?
          IO.select([@channel, @inbox])
          case @channel.read
          in nil then break
          in ["reopen"] then @log_files.reopen
          in ["fork", index, slot, check, channel, *sockets]
            assignment = Assignment.new(index: Integer(index), slot: Integer(slot), check: check == "true", warm: false)
            fork_worker(assignment, Channel.new(channel), sockets, &) or break
          else next
          end
        end
      end

      # A thread that may stay can have opened something since the last time.
      def fork_worker(assignment, channel, sockets)
        return unless @audit.apart_from([channel.to_io, *sockets]) do
          fork_safe?(within: @settings.template_timeout / 2.0)
        end

        fork_orphan do
          become_worker(assignment.index, channel, sockets)
          yield assignment, channel
        end
      ensure
        [channel, *sockets].each(&:close)
      end

      # The process in between ends at once, which makes the master the parent.
      def fork_orphan
        child = ForkGuard.fork_worker do
          between = Process.pid
          ForkGuard.fork_worker do
            Clock.poll(every: 0.001) { Process.ppid != between }
            yield
          end
        ensure
          exit!(0)
        end
        Process.wait(child)
      end

      # A master that has given up waiting knows nothing of this worker.
      def become_worker(index, channel, sockets)
        [@channel, @inbox].each(&:close)
        exit!(0) unless channel.write(Process.pid) && channel.read(timeout: nil) == ["go"]
        @audit.unshare_files
        @listeners.receive(index, sockets.dup)
        @hooks.run(:after_refork)
      end
    end
  end
end
