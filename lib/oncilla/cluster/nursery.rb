# frozen_string_literal: true

require_relative "../base/fork_guard"
require_relative "../base/fork_limit"
require_relative "cgroup"
require_relative "child"

module Oncilla
  module Cluster
    # Forks workers and clears up after them, as the supervisor asks.
    # @api private
    class Nursery
      # Those that have had a worker or sockets since they were last vacated.
      attr_reader :indexes

      # `work` is called in each new worker, with its index and slot, and `after_exit` for each that has ended.
      def initialize(board:, listeners:, hooks:, after_exit:, work:)
        @board = board
        @listeners = listeners
        @hooks = hooks
        @after_exit = after_exit
        @work = work
        @children = []
        @indexes = listeners.indexes
        @emptying = []
      end

      def spawn(index)
        ForkLimit.check
        @indexes |= [index]
        @listeners.reserve(index)
        @hooks.run(:before_worker_fork, index)
        slot = @board.claim(index) or raise Errno::EAGAIN, "the scoreboard is full"
        earlier_requests = requests_on(slot)
        child = adopt(index, fork_worker(index, slot), slot, earlier_requests)
        @hooks.run(:after_worker_fork, index)
        child
      end

      def adopt(index, pid, slot, earlier_requests = requests_on(slot))
        @indexes |= [index]
        Child.new(index:, pid:, slot:, board: @board, earlier_requests:).tap { |child| @children << child }
      end

      # Nobody follows at this index for now, so its own sockets are emptied and closed.
      def vacate(index)
        @indexes -= [index]
        @children.select { |child| child.index == index }.filter_map(&:slot).each { |slot| @board.end_listeners(slot) }
        @emptying.concat(@listeners.give_up(index))
        empty_sockets
      end

      # Closing a socket would reset the clients that wait on it. They go to the other workers as those have room.
      def empty_sockets
        emptied, @emptying = @emptying.partition { |each| @board.pass_backlog(each.socket.fileno, each.tls?) }
        emptied.each(&:close)
      end

      def room_for?(bytes) = Cgroup.new.room_for?(bytes)

      def count_replacement(cause) = @board.count_replacement(cause)

      def bury(child)
        @children.delete(child)
        child.slot&.then { |slot| @board.free(slot) }
        @after_exit.call
        @hooks.run(:after_worker_shutdown, child.remains)
      end

      private

      def requests_on(slot) = slot ? @board.stats(slot).fetch(:requests) : 0

      def fork_worker(index, slot)
        ForkGuard.fork_worker do
          [*@emptying, *(@listeners.indexes - [index]).flat_map { |other| @listeners.give_up(other) }].each(&:close)
          @work.call(index, slot)
        end
      rescue SystemCallError
        @board.free(slot)
        raise
      end
    end
  end
end
