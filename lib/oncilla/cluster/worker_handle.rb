# frozen_string_literal: true

module Oncilla
  module Cluster
    # A worker's process and its slot on the scoreboard, as the master reaches them.
    # @api private
    class WorkerHandle
      # What the after_worker_shutdown hook gets.
      ExitInfo = Struct.new(:index, :pid, :process_status)

      attr_reader :index, :pid, :slot, :status

      # What the slot had counted before this worker, or before this program adopted it.
      attr_reader :earlier_requests

      # Only where there may be templates, and the one that it forked from.
      attr_accessor :channel, :template

      # The slot is nil for a template, and for a worker of a release whose scoreboard this one cannot read.
      def initialize(index:, pid:, slot:, shared_state:, earlier_requests: 0)
        @index = index
        @pid = pid
        @slot = slot
        @shared_state = shared_state
        @earlier_requests = earlier_requests
        @ended = false
      end

      # Waits for this pid alone: any other child belongs to the application.
      def ended?
        return true if @ended

        _, @status = Process.wait2(pid, Process::WNOHANG)
        @ended = !@status.nil?
      rescue Errno::ECHILD
        @ended = true
      end

      def phase = slot&.then { |own| @shared_state.state(own) } || :serving

      def never_served? = phase == :booting

      def since_check_in = slot&.then { |own| @shared_state.since_check_in(own) } || 0.0

      def memory = slot&.then { |own| @shared_state.stats(own).fetch(:memory) } || 0

      def requests = slot&.then { |own| @shared_state.stats(own).fetch(:requests) - earlier_requests } || 0

      def free_slot
        slot&.then { |own| @shared_state.free(own) }
        @slot = nil
      end

      def overdue = slot&.then { |own| @shared_state.stats(own).fetch(:overdue) } || 0

      # TERM has it pass its connections on. Without a common scoreboard nobody would take them, so it gets QUIT.
      # The INT tells it that this TERM is not one that the whole group got, which would wait for `shutdown_delay`.
      def retire
        signal("INT") if slot && phase == :serving
        signal(slot ? "TERM" : "QUIT")
      end

      def kill = signal("KILL")

      def signal(name)
        Process.kill(name, pid) unless @ended
      rescue Errno::ESRCH
        nil
      end

      def exit_info = ExitInfo.new(index, pid, status).freeze
    end
  end
end
