# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../timing"
require_relative "gc_stats"
require_relative "hooks"
require_relative "other_pools"
require_relative "pool_size"
require_relative "puma/current_server"
require_relative "puma/request"
require_relative "thread_starter"

module Oncilla
  module Worker
    # The threads that run the app. The core decides how many there are, and when each takes a request.
    # @api private
    class AppThreads
      # How long the end of a server waits for its before_thread_exit hooks.
      EXIT_PATIENCE = 5
      # And for the ensure clauses of requests that it has cut off.
      KILL_PATIENCE = 1

      def initialize(engine, gateway, ceiling:, stats:, log:)
        settings = ceiling.settings
        @ceiling = ceiling
        @engine = engine
        @gateway = gateway
        @log = log
        @hooks = Hooks.new(settings, log:)
        @size = PoolSize.new(settings) { |min, max| resize(min, max) }
        @gc_stats = GcStats.new(engine)
        @threads = {}
        @other_pool = nil
        @current_server = CurrentServer.new(@size, stats:, settings:)
        @starter = ThreadStarter.new(engine, log:, on_retry: method(:replenish)) { |one| work(one, one.number) }
      end

      def start
        @starter.start
        replenish
      end

      def stop = @starter.stop

      # Starts as many threads as the core asks for.
      def replenish
        while (app_thread = @engine.reserve_thread)
          @starter.request(app_thread)
        end
      end

      def running
        @engine.running.map do |serial, number, *details|
          RunningRequest.new(serial, @threads[number], *details)
        end
      end

      # Lets another request start beside the calling thread's.
      def mark_io_bound
        Native::AppThread.mark_io_bound
        replenish
      end

      # Waits for the idle threads to end, which they do once the core has halted.
      def await_idle = await(@threads.values - busy, EXIT_PATIENCE)

      # Whether all have ended, after a moment for those that are about to.
      def ended? = @threads.values.tap { |all| await(all, KILL_PATIENCE) }.none?(&:alive?)

      # The exit would kill them too, but until then each that computes would delay every system call by 100 ms.
      def kill_busy = await((busy - [Thread.current]).each(&:kill), KILL_PATIENCE)

      def busy = running.filter_map(&:thread)

      private

      def await(threads, seconds)
        deadline = Clock.now + seconds
        threads.each { |thread| thread.join([deadline - Clock.now, 0].max) }
      end

      def resize(min, max)
        @engine.resize(min, max)
        replenish
      end

      def follow_pools
        pool = OtherPools.smallest
        return if pool == @other_pool

        most = [@ceiling.beside(@other_pool = pool), @size.min_threads].max
        return if most >= @size.max_threads

        @size.update_thread_pool_min_max(max: most)
        @log.info("Pid #{Process.pid} now runs up to #{most} threads, since the app has made a pool of #{pool}")
      end

      def work(app_thread, number)
        Thread.current.name = "oncilla app #{number}"
        @threads[number] = Thread.current
        @current_server.attach(Thread.current)
        @hooks.run(:before_thread_start, @size)
        PumaFrame.around { serve(app_thread) }
      rescue Exception => e # rubocop:disable Lint/RescueException
        # Such as a late Timeout, or a Thread#raise that was meant for a request which has ended.
        @log.exception(e, "an app thread")
      ensure
        leave(app_thread, number)
      end

      def serve(app_thread)
        follows_pools = @ceiling.follows_pools?
        while (exchange = app_thread.next)
          follow_pools if follows_pools
          replenish
          @gateway.serve(exchange)
          @gc_stats.update
        end
      end

      def leave(app_thread, number)
        app_thread.leave
        replenish
        @hooks.run(:before_thread_exit)
      ensure
        @threads.delete(number)
      end
    end

    # A request that an app thread has, as seen at one moment.
    # @api private
    RunningRequest = Struct.new(:serial, :thread, :verb, :path, :age, :stream) do
      # @implements RunningRequest
      def backtrace = thread&.backtrace || []

      def to_s = "#{verb} #{path}"
    end
  end
end
