# frozen_string_literal: true

require_relative "../config/thread_ceiling"
require_relative "../logging/backtraces"
require_relative "../logging/logger_feed"
require_relative "../os/fork_guard"
require_relative "../rack/gateway"
require_relative "app_threads"
require_relative "database_pools"
require_relative "drain"
require_relative "fiber_per_request"
require_relative "notices"
require_relative "other_pools"
require_relative "out_of_band"
require_relative "pool_stats"

module Oncilla
  module Worker
    # Serves an app on listening sockets, within this process. Several can run side by side.
    # @api private
    class Server
      # As in Puma.
      FORCED_STOP_GRACE = 5

      attr_reader :ceiling

      # The listeners stay the caller's: the server accepts from duplicates of their sockets.
      # Without shared state it stands alone, and shows in no other server's figures.
      def initialize(app, listeners:, settings:, log:, shared_state: nil, slot: nil)
        shared_state ||= @own_state = ForkGuard.add(Native::SharedState.create)
        slot ||= shared_state.claim(0).to_i
        @log = log
        @drain_begun = Queue.new
        @ceiling = Config::ThreadCeiling.new(settings, pools: DatabasePools.sizes) { OtherPools.smallest }
        @settings = @ceiling.settings
        @gateway = Rack::Gateway.new(app, settings: @settings, log:) { @threads.mark_io_bound }
        @notices = Notices.new(@settings, log:) { running }
        @engine = @notices.open_engine(listeners, shared_state, slot)
        @threads = app_threads(shared_state, slot)
        @drain = Drain.new(@engine, @gateway.hijacked_sockets, websocket_grace: settings.stream_shutdown_grace)
      end

      # Returns once serving. The block is called, on another thread, when a retirement or drain is complete.
      def start(&on_drained)
        @notices.start
        @drainer = in_thread("oncilla drain") { run_drain(on_drained) } # The system may refuse one later.
        @threads.start
        @engine.start
        self
      rescue ThreadError, Errno::EAGAIN => e
        raise BootError, "cannot start the server's threads: #{e.message}. #{ForkLimit::REMEDY}."
      end

      # Writes the access log to this IO, which stays the caller's. Call it before `start`, and again to reopen.
      def log_requests_to(io)
        logger = @settings.custom_logger unless @settings.access_log
        @feed ||= LoggerFeed.new(logger, log: @log) if logger
        @engine.log_to((@feed || io).fileno)
      end

      def log_gvl_to(folder) = @engine.log_gvl_to(folder)

      def running = @threads.running

      def routes = @engine.routes

      # Stops listening, finishes what has been received, and passes the connections on. Returns at once.
      def retire
        @engine.retire
        await_drain
      end

      # The same, but closes the connections. It may follow `retire`. `interrupted` says that the cause is Ctrl-C.
      def drain(interrupted: false)
        @engine.drain
        @drain.skip_streams if interrupted && development?
        await_drain
      end

      # Drains for at most so many seconds, and halts.
      def stop(timeout:)
        drain
        @drainer&.join(timeout)
        halt
      end

      # Closes every connection now. Returns the number of requests that this cut off, whose threads it kills.
      def halt
        @drainer&.kill
        @threads.stop
        @forced_stop&.kill
        unfinished = cut_off
        @feed&.close
        @feed = nil
        @threads.await_idle if @settings.before_thread_exit.any?
        close
        unfinished
      end

      # All that a forked process has to do, since the engine closes its own descriptors in every fork.
      def close = ForkGuard.delete(@own_state)&.close

      private

      def cut_off
        requests, streams, = @engine.drain_counts
        titles = @engine.halt.lines(chomp: true) + @gateway.hijacked_sockets.cut_off_responses
        @gateway.hijacked_sockets.close_upgraded
        @threads.kill_busy if (requests + streams).positive?
        titles.each { |title| @log.warn("Cut off #{title}") }
        [requests, titles.size].max
      end

      def development? = @settings.environment == "development"

      def app_threads(shared_state, slot)
        stats = PoolStats.new(shared_state, slot)
        AppThreads.new(@engine, serving(shared_state, slot), ceiling:, stats:, log: @log)
      end

      # An option that is off adds no step to a request.
      def serving(shared_state, slot)
        inner = @settings.fiber_per_request ? FiberPerRequest.new(@gateway) : @gateway
        return inner if @settings.out_of_band.empty?

        OutOfBand.new(inner, hooks: Hooks.new(@settings, log: @log)) { shared_state.stats(slot).fetch(:queued).zero? }
      end

      def force_stop_in_time
        after = @settings.force_shutdown_after
        return if after.is_a?(Symbol)

        in_thread("oncilla forced stop") { force_stop(after) }
      rescue ThreadError => e
        @log.warn("force_shutdown_after cannot be kept: #{e.message}")
        nil
      end

      # Interrupts the requests that hold up a drain, and kills those that go on. The drain's end cuts it short.
      def force_stop(after)
        sleep after
        message = "the server is stopping, and force_shutdown_after (#{after}s) is over"
        @gateway.refuse_requests(ForcedShutdown.new(message))
        Backtraces.print(@log) if @settings.shutdown_debug == :on_force && @threads.busy.any?
        @threads.busy.each { |thread| thread.raise(ForcedShutdown, message) }
        sleep FORCED_STOP_GRACE
        @threads.busy.each(&:kill)
      end

      def await_drain
        @forced_stop ||= force_stop_in_time
        # A server whose environment nobody has named may well be in production.
        @drain.skip_streams if development? && !@settings.default?(:environment)
        @drain_begun.close
        nil
      end

      def run_drain(on_drained)
        @drain_begun.pop
        Backtraces.print(@log) if @settings.shutdown_debug == true
        @drain.run
        on_drained&.call
      end

      def in_thread(name)
        Thread.new do
          Thread.current.name = name
          yield
        end
      end
    end
  end
end
