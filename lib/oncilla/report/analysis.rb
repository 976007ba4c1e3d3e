# frozen_string_literal: true

require_relative "amdahl"
require_relative "routes"

module Oncilla
  module Report
    # Where the time of a log's requests went. Each part is plain data, as in the output of `oncilla report --json`.
    class Analysis
      # Run exceeds CPU time by a few percent on any machine.
      NOTABLE_RUN_PER_CPU = 1.25
      private_constant :NOTABLE_RUN_PER_CPU

      # Reads all that the Reader gives, once.
      def initialize(reader, max_routes: Routes::LIMIT)
        @reader = reader
        @by_route = Routes.new(max_routes)
        @plain_pools = {}
        @with_admission = {}
        @lowest_sample = 1
        @most_streams = @most_websockets = 0
        reader.each { |record| add(record) }
        @all = @by_route.ranked.each_with_object(Group.new) { |(_, group), all| all.merge(group) }
        @totals = @all.histogram.totals
      end

      # Counts and means of all requests, and the times of the first and the last.
      def summary = @summary ||= { **@all.figures, **most_open, from: @from, to: @to }

      # The means of five percentile bands of response time.
      def bands = @bands ||= @all.histogram.bands

      # The figures and bands of each route, the longest holder of the GVL first.
      def routes
        @routes ||= @by_route.ranked.map do |route, group|
          share = (100 * group.gvl_ms / @all.gvl_ms).round(2) if @all.gvl_ms.positive?
          { route:, gvl_ms: group.gvl_ms.round(3), gvl_percentage: share, **group.figures,
            bands: group.histogram.bands }
        end
      end

      # The means under each thread ceiling, apart for admission off and on.
      def thread_counts
        rows = { false => @plain_pools, true => @with_admission }.flat_map do |admission, by_threads|
          by_threads.map { |threads, totals| { threads:, admission:, requests: totals.count.round, **totals.figures } }
        end
        rows.sort_by { |row| [row[:threads], row[:admission] ? 1 : 0] }
      end

      # Amdahl's law for these requests. Nil if their I/O is unknown.
      def amdahl = @totals.io_fraction&.then { |fraction| Amdahl.new(fraction) }

      # The conditions that chose these requests.
      def filter = @reader.filter

      # Sentences about what the figures leave out.
      def notes = [*@reader.notes, *notes_on_requests, *notes_on_log, note_on_run].compact

      def to_h
        input = { skipped_lines: @reader.skipped, newer_records: @reader.newer, duplicates: @reader.duplicates,
                  filtered_out: @reader.filtered, damaged_files: @reader.damaged }
        { summary:, bands:, routes:, thread_counts:, filter: filter.to_h, input:, notes: }
      end

      def inspect = "#<#{self.class} #{summary}>"

      private

      def add(record)
        long_stream = filter.long_stream?(record)
        @by_route[record.route].add(record, long_stream)
        by_threads = record.admission? ? @with_admission : @plain_pools
        (by_threads[record.threads] ||= Totals.new).add(record) if record.ran? && !long_stream
        @lowest_sample = record.sample if record.sample < @lowest_sample
        widen_period(record.time)
        count_open(record)
      end

      def count_open(record)
        @most_streams = [@most_streams, record.streams].max
        @most_websockets = [@most_websockets, record.websockets].max
      end

      def most_open = { most_streams: @most_streams, most_websockets: @most_websockets }

      def widen_period(time)
        from = @from
        to = @to
        @from = time if from.nil? || time < from
        @to = time if to.nil? || time > to
      end

      def notes_on_requests
        unsplit = (@totals.count - @totals.gvl_count).round
        [
          ("Counted but not timed, as cached, shed, refused or timed out: #{@all.not_run}." if @all.not_run.positive?),
          if @all.long_streams.positive?
            "Counted but not timed, as hijacks or streams of #{format("%g", filter.long_stream_ms / 1000.0)} s " \
              "or more: #{@all.long_streams}. --long-stream sets that length."
          end,
          if unsplit.positive?
            "Requests from Ruby 3.1, which cannot measure run, idle or stall: #{unsplit}. They have no part in those " \
              "figures or in I/O, and their CPU time ranks their routes."
          end
        ]
      end

      def note_on_run
        return unless @totals.run > @totals.cpu * NOTABLE_RUN_PER_CPU

        "Requests held the GVL for longer than they computed, which lowers the I/O percentage. The machine or its " \
          "CPU quota was overloaded, or C code waits without releasing the GVL."
      end

      def notes_on_log
        [
          if @lowest_sample < 1
            "The log is a sample, of as few as #{format("%g", @lowest_sample * 100)}% of requests. " \
              "Counts are not scaled up."
          end,
          if @by_route.folded?
            "There are more than #{@by_route.limit} routes. Those that held the GVL least are in #{Routes::OTHERS}, " \
              "which may also have a listed route's first requests. --max-routes raises the limit."
          end
        ]
      end
    end
  end
end
