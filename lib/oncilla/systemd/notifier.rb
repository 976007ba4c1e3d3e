# frozen_string_literal: true

require "io/wait"
require "socket"

require_relative "../base/errors"
require_relative "../base/service"

module Oncilla
  module Systemd
    # Tells systemd how the server is, as sd_notify(3) describes. Without NOTIFY_SOCKET it does nothing.
    # The sd_notify gem cannot reach an abstract socket, and blocks on a full one.
    # @api private
    class Notifier
      include Service

      STATUS_INTERVAL = 1.0
      MICROSECONDS = 1_000_000

      # A server on another thread does not speak for the service.
      def initialize(env, stats:, log:, restarted:, boot_timeout:)
        @boot_timeout = boot_timeout
        @stats = stats
        @log = log
        @pid = Process.pid
        skip = !env["PUMA_SKIP_SYSTEMD"].to_s.empty? || Thread.current != Thread.main
        @address = skip ? "" : env["NOTIFY_SOCKET"].to_s
        @watchdog = watchdog_of(env)
        @state = restarted ? :reloading : :starting
        @status = @thread = nil
        @warned = false
        @release = ""
      end

      def start
        return if @address.empty?

        allow(nil) if @state == :reloading
        @thread = Thread.new { loop { report } }.tap { |thread| thread.name = "oncilla systemd" }
      end

      def stop = @thread&.kill&.join

      def ready = enter(:ready, "READY=1", "MAINPID=#{@pid}")

      def reloading
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
        enter(:reloading, "RELOADING=1", "MONOTONIC_USEC=#{now}") unless @state == :starting
      end

      # Ends a reload that failed, and after which the old release serves.
      def resume = (ready if @state == :reloading)

      def describe_release(name, failed:)
        @release = "#{". Release #{name}" unless name.empty?}#{". The last restart failed" if failed}"
      end

      def stopping = enter(:stopping, "STOPPING=1")

      # Nobody feeds the watchdog from an exec until the next program starts, and `rails server` loads the whole app
      # in between. So the watchdog gets as long as a boot may take.
      def before_exec = allow((@boot_timeout * MICROSECONDS).to_i)

      def cancel_exec = allow(nil)

      private

      def watchdog_of(env)
        microseconds = env["WATCHDOG_USEC"].to_i
        microseconds if microseconds.positive? && [nil, @pid.to_s].include?(env["WATCHDOG_PID"])
      end

      def allow(microseconds)
        usual = @watchdog or return
        tell("WATCHDOG_USEC=#{[usual, microseconds || 0].max}", "WATCHDOG=1")
      end

      def enter(state, *lines)
        return if @state == :stopping

        @state = state
        tell(*lines)
      end

      def report
        workers = @stats.gauges
        stuck = @state != :stopping && workers.any? { |figures| figures[:stuck] }
        tell("WATCHDOG=1") if @watchdog && !stuck
        status = describe(workers, stuck)
        tell("STATUS=#{@status = status}") unless status == @status
        sleep [STATUS_INTERVAL, @watchdog&.fdiv(2 * MICROSECONDS)].compact.min
      end

      def describe(workers, stuck)
        return @state == :stopping ? "Stopping" : "Booting" if workers.empty?

        busy, ceiling, queued = %i[busy ceiling queued].map { |key| workers.sum { |figures| figures.fetch(key) } }
        "#{stuck ? "Stuck" : "Serving"}: #{busy} of #{ceiling} threads busy, #{queued} waiting" \
          "#{", #{workers.size} workers" if workers.size > 1}#{@release}"
      end

      def tell(*lines)
        return if @address.empty? || Process.pid != @pid

        Addrinfo.unix(@address.sub(/\A@/, "\0"), :DGRAM).connect do |socket|
          socket.wait_writable(STATUS_INTERVAL)
          socket.write_nonblock(lines.join("\n"))
        end
      rescue SystemCallError, ArgumentError => e
        return if @warned

        @warned = true # First, since logging lets other threads run.
        @log.warn("cannot notify systemd at #{@address}: #{SystemError.reason(e)}. Check NOTIFY_SOCKET.")
      end
    end
  end
end
