# frozen_string_literal: true

require_relative "../base/files"
require_relative "../base/service"

module Oncilla
  module Control
    # Puts each worker's private memory on the scoreboard, for the metrics. The kernel walks a process's page tables to
    # tell it, which takes too long for an I/O thread.
    # @api private
    class MemorySampler
      include Service

      INTERVAL = 5
      FIRST_INTERVAL = 0.2

      def initialize(stats, shared_state:, settings:)
        @stats = stats
        @shared_state = shared_state
        @wanted = settings.metrics
        @thread = nil
      end

      def start = (@thread = Thread.new { loop { sample } }.tap { _1.name = "oncilla memory" } if @wanted)

      def stop = @thread&.kill&.join

      private

      def sample
        workers = @stats.gauges.each do |worker|
          sizes = Files.read_kernel("/proc/#{worker.fetch(:pid)}/smaps_rollup").scan(/^Private_\w+: +(\d+)/).flatten
          @shared_state.note_private_memory(worker.fetch(:slot), sizes.sum(&:to_i) * 1024)
        end
        sleep workers.empty? ? FIRST_INTERVAL : INTERVAL
      end
    end
  end
end
