# frozen_string_literal: true

require_relative "../config/thread_ceiling"
require_relative "../edge/delivery"
require_relative "../logging/backtraces"
require_relative "../logging/logger_feed"
require_relative "../os/fork_guard"
require_relative "../rack/gateway"
require_relative "app_threads"
require_relative "certificate_watch"
require_relative "database_pools"
require_relative "drain"
require_relative "fiber_per_request"
require_relative "forced_stop"
require_relative "notices"
require_relative "other_pools"
require_relative "out_of_band"
require_relative "pool_checkouts"
require_relative "pool_stats"
require_relative "stream_limit"

module Oncilla
  module Worker
    # Serves an app on listening sockets, within this process. Several can run side by side.
    # @api private
    class Server
      attr_reader :ceiling

      # The listeners stay the caller's: the server accepts from duplicates of their sockets.
      # Without shared state it stands alone, and shows in no other server's figures.
      def initialize(app, listeners:, settings:, log:, shared_state: nil, slot: nil)
        @shared_state = shared_state || (@own_state = ForkGuard.add(Native::SharedState.create))
        @slot = slot || @shared_state.claim(0).to_i
        @log = log
        @drain_begun = Queue.new
        @ceiling = Config::ThreadCeiling.new(settings, pools: DatabasePools.sizes) { OtherPools.smallest }
        @settings = Edge::Delivery.resolve(StreamLimit.apply(@ceiling.settings))
        @gateway = Rack::Gateway.new(app, settings: @settings, log:) { @threads.mark_io_bound }
        @notices = Notices.new(@settings, log:, lowered_limit: @settings.stream_limit < settings.stream_limit) do
          running
        end
        assemble(listeners)
      end

      # Returns once serving. The block is called, on another thread, when a retirement or drain is complete.
      def start(&on_drained)
        PoolCheckouts.install if @settings.stream_limit.positive?
        @notices.start
        @watcher = in_thread("oncilla streams") { @gateway.watcher.run(@engine) }
        @drainer = in_thread("oncilla drain") { run_drain(on_drained) } # The system may refuse one later.
        @renewer = @certificates.start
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

      # Whether a drain would have to wait for a stream.
      def streams? = !skips_streams? && (stats.fetch(:streams).positive? || running.any?(&:stream))

      # Goes on serving, but leaves what would be a new stream to the next program.
      def defer_streams = @engine.defer_streams

      # Stops listening, finishes what has been received, and passes the connections on. Returns at once.
      # What has run for `older_than` seconds is cut off.
      def retire(older_than: nil)
        @drain.skip_older_than(older_than) if older_than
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
        [@drainer, @watcher, @renewer, @forced_stop].compact.each(&:kill)
        @threads.stop
        unfinished = cut_off
        @feed&.close
        @feed = nil
        @threads.await_idle if @settings.before_thread_exit.any?
        close
        unfinished
      end

      # After the halt, in a process that lives on. Leaves no thread or descriptor of the core.
      def release = (@engine.close if @threads.ended?)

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

      def skips_streams? = @settings.surely_development?

      def stats = @shared_state.stats(@slot)

      def queued? = stats.fetch(:queued).positive?

      def assemble(listeners)
        @certificates = CertificateWatch.new(listeners, settings: @settings, log: @log)
        @engine = @notices.open_engine(listeners, @shared_state, @slot)
        @threads = AppThreads.new(@engine, serving, ceiling:, stats: PoolStats.new(@shared_state, @slot), log: @log)
        @drain = Drain.new(@engine, @gateway.hijacked_sockets, settings: @settings, log: @log) do
          queued? ? running.select(&:stream) : []
        end
      end

      # An option that is off adds no step to a request.
      def serving
        inner = @settings.fiber_per_request ? FiberPerRequest.new(@gateway) : @gateway
        return inner if @settings.out_of_band.empty?

        OutOfBand.new(inner, hooks: Hooks.new(@settings, log: @log)) { !queued? }
      end

      def await_drain
        @forced_stop ||= ForcedStop.new(@settings, gateway: @gateway, threads: @threads, log: @log).start
        @drain.skip_streams if skips_streams?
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
