# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/service"
require_relative "../worker/notices"

module Oncilla
  module Control
    # Answers the `metrics` listener from the scoreboard. Its engine is its own, so it needs no app, worker or GVL.
    # @api private
    class MetricsServer
      include Service

      # New probes wait while the engine drains, so a client that is slow or idle gets little time.
      IDLE_GRACE = 0.1
      LONGEST_DRAIN = 0.5
      DRAIN_INTERVAL = 0.005

      def initialize(listeners, shared_state:, settings:, log:)
        @listeners = listeners
        @shared_state = shared_state
        @settings = settings.with(:max_threads, 1).with(:min_threads, 0).with(:idle_shutdown_grace, IDLE_GRACE)
        @log = log
        @engine = nil
      end

      def start
        return if @listeners.urls.empty?

        notices = Worker::Notices.new(@settings, log: @log) { [] }
        (@engine = notices.open_engine(@listeners.activate(0), @shared_state, nil)).start
        notices.start
      end

      def stop
        engine = @engine or return
        @engine = nil
        engine.drain
        Clock.poll(every: DRAIN_INTERVAL, within: LONGEST_DRAIN) { engine.drain_counts.sum.zero? }
        engine.halt
      end

      # Later clients wait on the socket, for this program or the next.
      alias before_exec stop
      alias cancel_exec start
    end
  end
end
