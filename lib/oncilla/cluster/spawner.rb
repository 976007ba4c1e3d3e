# frozen_string_literal: true

require_relative "../os/cgroup"
require_relative "../os/fork_guard"
require_relative "../os/fork_limit"
require_relative "assignment"
require_relative "channel"
require_relative "worker_handle"

module Oncilla
  module Cluster
    # Forks workers and clears up after them, as the supervisor asks.
    # @api private
    class Spawner
      # Those that have had a worker or sockets since they were last closed.
      attr_reader :indexes

      # `templates` says that this process adopts its grandchildren.
      def initialize(worker_process, shared_state:, listeners:, pidfiles:, hooks:, templates:)
        @templates = templates
        @worker_process = worker_process
        @shared_state = shared_state
        @listeners = listeners
        @pidfiles = pidfiles
        @hooks = hooks
        @handles = []
        @indexes = listeners.indexes
        @emptying = []
      end

      def templates? = @templates

      # If the template fails, this process forks the worker.
      def spawn(index, template:, check:, warm:)
        @indexes |= [index]
        with_hooks(index) do
          slot = @shared_state.claim(index) or raise Errno::EAGAIN, "the scoreboard is full"
          assignment = Assignment.new(index:, slot:, check:, warm:)
          (fork_from(template, assignment) if template) || fork_worker(assignment)
        rescue SystemCallError
          @shared_state.free(slot) if slot
          raise
        end
      end

      # To hooks, it is a worker 0 that leaves soon.
      def spawn_template(check:) = with_hooks(0) { fork_worker(Assignment.new(index: 0, check:, warm: true)) }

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

      def free_slot(handle) = handle.tap(&:free_slot)

      def reap(handle)
        @handles.delete(free_slot(handle))
        ForkGuard.delete(handle.channel)&.close
        @pidfiles.restore
        @hooks.run(:after_worker_shutdown, handle.exit_info)
      end

      private

      def requests_on(slot) = slot ? @shared_state.stats(slot).fetch(:requests) : 0

      def with_hooks(index)
        ForkLimit.check
        @listeners.reserve(index)
        @hooks.run(:before_worker_fork, index)
        yield.tap { @hooks.run(:after_worker_fork, index) }
      end

      def fork_from(template, assignment)
        handle = start(assignment) do |channel, theirs|
          template.fork(assignment, channel, theirs, @listeners.sockets_for(assignment.index))
        end
        handle&.tap { |forked| forked.template = template }
      end

      def fork_worker(assignment)
        start(assignment) do |channel, theirs|
          ForkGuard.fork_worker do
            others = (@listeners.indexes - [assignment.index]).flat_map { |other| @listeners.give_up(other) }
            [*@emptying, *others, channel, *@handles.map(&:channel)].compact.each(&:close)
            @worker_process.run(assignment, theirs)
          end
        end
      end

      # The block gets both ends of a channel, and gives the pid or nil.
      def start(assignment)
        # @type var channel: untyped
        # @type var theirs: untyped
        # @type var pid: Integer?
        earlier_requests = requests_on(assignment.slot)
        channel, theirs = Channel.pair if @templates
        pid = yield(channel, theirs) or return
        adopt(assignment.index, pid, assignment.slot, earlier_requests).tap do |handle|
          handle.channel = channel && ForkGuard.add(channel)
        end
      ensure
        theirs&.close
        channel&.close unless pid
      end
    end
  end
end
