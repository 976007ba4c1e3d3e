# frozen_string_literal: true

module Oncilla
  module Worker
    # One worker's figures, under the keys of Puma's thread pool.
    # @api private
    class PoolStats
      # A slot goes on counting from the requests of its earlier workers.
      def initialize(shared_state, slot, earlier_requests = shared_state.stats(slot).fetch(:requests))
        @shared_state = shared_state
        @slot = slot
        @earlier_requests = earlier_requests
      end

      # A request can wait while threads are idle, because the GVL is taken. Those threads are then no capacity.
      def to_h
        now = @shared_state.stats(@slot)
        queued = now[:queued]
        working = now[:busy]
        { backlog: queued, running: now[:threads],
          pool_capacity: queued.positive? ? 0 : [now[:ceiling] + now[:io_bound] - working, 0].max,
          busy_threads: working + queued, io_threads: now[:io_bound],
          backlog_max: [@shared_state.take_queue_peak(@slot), queued].max, max_threads: now[:ceiling],
          requests_count: now[:requests] - @earlier_requests,
          reactor_max: [now[:connections] - working - queued, 0].max }
      end

      def leaving? = @shared_state.state(@slot) == :leaving
    end
  end
end
