# frozen_string_literal: true

require_relative "../os/cgroup"
require_relative "../os/fork_guard"
require_relative "../os/fork_limit"
require_relative "worker_handle"

module Oncilla
  module Cluster
    # Forks workers and clears up after them, as the supervisor asks.
    # @api private
    class Spawner
      # Those that have had a worker or sockets since they were last closed.
      attr_reader :indexes

      def initialize(worker_process, shared_state:, listeners:, pidfiles:, hooks:)
        @worker_process = worker_process
        @shared_state = shared_state
        @listeners = listeners
        @pidfiles = pidfiles
        @hooks = hooks
        @handles = []
        @indexes = listeners.indexes
        @emptying = []
      end

      def spawn(index)
        ForkLimit.check
        @indexes |= [index]
        @listeners.reserve(index)
        @hooks.run(:before_worker_fork, index)
        slot = @shared_state.claim(index) or raise Errno::EAGAIN, "the scoreboard is full"
        earlier_requests = requests_on(slot)
        handle = adopt(index, fork_worker(index, slot), slot, earlier_requests)
        @hooks.run(:after_worker_fork, index)
        handle
      end

      def adopt(index, pid, slot, earlier_requests = requests_on(slot))
        @indexes |= [index]
        WorkerHandle.new(index:, pid:, slot:, shared_state: @shared_state, earlier_requests:).tap { @handles << _1 }
      end

      # Nobody follows at this index for now, so its own sockets are emptied and closed.
      def close_index(index)
        @indexes -= [index]
        slots = @handles.select { |handle| handle.index == index }.filter_map(&:slot)
        slots.each { |slot| @shared_state.end_listeners(slot) }
        @emptying.concat(@listeners.give_up(index))
        empty_sockets
      end

      # Closing a socket would reset the clients that wait on it. They go to the other workers as those have room.
      def empty_sockets
        emptied, @emptying = @emptying.partition { |each| @shared_state.pass_backlog(each.socket.fileno, each.tls?) }
        emptied.each(&:close)
      end

      def room_for?(bytes) = Cgroup.new.room_for?(bytes)

      def count_replacement(cause) = @shared_state.count_replacement(cause)

      def reap(handle)
        @handles.delete(handle)
        handle.slot&.then { |slot| @shared_state.free(slot) }
        @pidfiles.restore
        @hooks.run(:after_worker_shutdown, handle.exit_info)
      end

      private

      def requests_on(slot) = slot ? @shared_state.stats(slot).fetch(:requests) : 0

      def fork_worker(index, slot)
        ForkGuard.fork_worker do
          [*@emptying, *(@listeners.indexes - [index]).flat_map { |other| @listeners.give_up(other) }].each(&:close)
          @worker_process.run(index, slot)
        end
      rescue SystemCallError
        @shared_state.free(slot)
        raise
      end
    end
  end
end
