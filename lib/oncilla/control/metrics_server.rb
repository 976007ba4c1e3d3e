# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/native"
require_relative "../listen/listeners"
require_relative "../worker/notices"

module Oncilla
  module Control
    # The `metrics` listener. An engine of its own answers it from the scoreboard, so it needs no app, worker or GVL.
    # @api private
    class MetricsServer
      # New probes wait while the engine drains, so a client that is slow or idle gets little time.
      IDLE_GRACE = 0.1
      LONGEST_DRAIN = 0.5
      DRAIN_INTERVAL = 0.005

      # Listens for the length of the block, as Listeners.open does.
      def self.listening(binds, inherited:, &block) = Listen::Listeners.open(binds, inherited:, chosen_by: "`metrics`", &block)

      def initialize(listeners, shared_state:, settings:, log:)
        @listeners = listeners
        @shared_state = shared_state
        @settings = settings.with(:max_threads, 1).with(:min_threads, 0).with(:idle_shutdown_grace, IDLE_GRACE)
        @log = log
        @engine = nil
      end

      def answering
        start
        yield
      ensure
        stop
      end

      # Finishes the answers under way. Later clients wait on the socket, for this program or the next.
      def pausing
        stop
        yield
      ensure
        start
      end

      def urls = @listeners.urls

      def to_exec_state = @listeners.to_exec_state

      # For a worker. The engine closes its own descriptors in every fork.
      def leave = @listeners.close

      private

      def start
        return if urls.empty?

        notices = Worker::Notices.new(@settings, log: @log) { [] }
        engine = notices.open { |descriptor| Native::Engine.open(@settings, descriptor, @shared_state, nil) }
        @engine = engine
        @listeners.activate(0).each { |listener| listener.attach(engine) }
        engine.start
        Thread.new { notices.relay }.name = "oncilla probe log"
      end

      def stop
        engine = @engine or return
        @engine = nil
        engine.drain
        deadline = Clock.now + LONGEST_DRAIN
        sleep DRAIN_INTERVAL until engine.drain_counts.sum.zero? || Clock.now >= deadline
        engine.halt
      end
    end
  end
end
