# frozen_string_literal: true

module Oncilla
  module Report
    # The summed timings of some requests, and the means that follow from them.
    # @api private
    class Totals
      # Ruby 3.1 gives no run, idle or stall, so these three have a count of their own.
      attr_reader :count, :queue, :app, :cpu, :gc, :gvl_count, :run, :idle, :stall

      # So have these two, which older logs lack.
      attr_reader :ordered_count, :expected, :held_back

      def initialize
        @count = @queue = @app = @cpu = @gc = @gvl_count = @run = @idle = @stall = 0.0
        @ordered_count = @expected = @held_back = 0.0
      end

      # Takes a request that ran.
      def add(record)
        @count += 1
        @queue += record.queue_ms
        @app += record.app_ms.to_f
        @cpu += record.cpu_ms.to_f
        @gc += record.gc_ms.to_f
        add_gvl(record) if record.gvl?
        add_order(record) if record.expected_ms
      end

      # Adds another's requests, or only a share of them.
      def merge(other, share = 1.0)
        @count += other.count * share
        @queue += other.queue * share
        @app += other.app * share
        @cpu += other.cpu * share
        @gc += other.gc * share
        merge_gvl(other, share)
        merge_order(other, share)
        self
      end

      # Run, and not CPU time, is what threads cannot overlap. Stall is left out: it comes from the other requests.
      def io_fraction = (idle / (run + idle) if (run + idle).positive?)

      # A figure is nil where nothing measured it.
      def figures
        {
          io_percentage: io_fraction&.then { |fraction| (100 * fraction).round(2) },
          average_response_time_ms: mean(app, count), average_queue_ms: mean(queue, count),
          average_run_ms: mean(run, gvl_count), average_idle_ms: mean(idle, gvl_count),
          average_stall_ms: mean(stall, gvl_count), average_cpu_ms: mean(cpu, count), average_gc_ms: mean(gc, count),
          **order_figures
        }
      end

      private

      def order_figures
        { average_expected_ms: mean(expected, ordered_count), average_held_back_ms: mean(held_back, ordered_count) }
      end

      def add_gvl(record)
        @gvl_count += 1
        @run += record.run_ms.to_f
        @idle += record.idle_ms.to_f
        @stall += record.stall_ms.to_f
      end

      def add_order(record)
        @ordered_count += 1
        @expected += record.expected_ms.to_f
        @held_back += record.held_back_ms.to_f
      end

      def merge_order(other, share)
        @ordered_count += other.ordered_count * share
        @expected += other.expected * share
        @held_back += other.held_back * share
      end

      def merge_gvl(other, share)
        @gvl_count += other.gvl_count * share
        @run += other.run * share
        @idle += other.idle * share
        @stall += other.stall * share
      end

      def mean(sum, requests) = ((sum / requests).round(3) if requests.positive?)
    end
  end
end
