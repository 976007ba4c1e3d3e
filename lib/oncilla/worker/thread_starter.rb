# frozen_string_literal: true

require_relative "../os/fork_limit"

module Oncilla
  module Worker
    # Starts the app threads, from a thread that never runs a request. A new thread inherits its creator's fiber
    # storage, interrupt mask, priority and group, and whatever context a library that wraps Thread.new passes on.
    # @api private
    class ThreadStarter
      RETRY_INTERVAL = 1

      # The block is the body of each thread. `on_retry` asks for the threads that are still wanted after a refusal.
      def initialize(engine, log:, on_retry:, &work)
        @engine = engine
        @log = log
        @on_retry = on_retry
        @work = work
        @reserved = Queue.new
        @refused = false
        @thread = nil
      end

      def start
        @thread = Thread.new do
          Thread.current.name = "oncilla threads"
          loop { start_thread(@reserved.pop) }
        end
      end

      # Any thread. Returns at once.
      def request(app_thread) = @reserved << app_thread

      def stop = @thread&.kill

      private

      def start_thread(app_thread)
        Thread.new(app_thread, &@work)
        @refused = false
      rescue ThreadError => e
        app_thread.leave
        @engine.note_refusal
        news = !@refused && Thread.main.alive?
        @refused = true
        @log.warn("Cannot start another app thread: #{e.message}. #{ForkLimit::REMEDY}.") if news
        sleep RETRY_INTERVAL
        @on_retry.call
      end
    end
  end
end
