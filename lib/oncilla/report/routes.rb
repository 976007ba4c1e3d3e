# frozen_string_literal: true

require_relative "histogram"

module Oncilla
  module Report
    # A Group for each route, up to a limit, since scanners make up routes without end.
    #
    # Past the limit, the half that has held the GVL least joins OTHERS. A busy route so keeps its place however
    # late in the log it appears.
    # @api private
    class Routes
      LIMIT = 1000
      # The log encodes spaces, so no route has either name.
      OTHERS = "(other routes)"
      UNKNOWN = "(no route)"

      attr_reader :limit

      def initialize(limit)
        @limit = limit
        @groups = {}
        @others = Group.new
      end

      def [](route)
        name = route || UNKNOWN
        @groups[name] || add_route(name)
      end

      def folded? = @others.requests.positive?

      # Pairs of name and Group, the longest holder of the GVL first.
      def ranked
        groups = folded? ? @groups.merge(OTHERS => @others) : @groups
        groups.sort_by { |name, group| [-group.gvl_ms, -group.requests, name] }
      end

      private

      def add_route(name)
        fold if @groups.size >= limit
        @groups[name] = Group.new
      end

      def fold
        @groups.min_by((limit + 1) / 2) { |_, group| group.gvl_ms }.each do |name, group|
          @others.merge(group)
          @groups.delete(name)
        end
      end
    end

    # What is known of one route's requests, or of several routes' together.
    # @api private
    class Group
      attr_reader :requests, :errors, :not_run, :long_streams, :gvl_ms, :histogram

      def initialize
        @requests = @errors = @not_run = @long_streams = 0
        @gvl_ms = 0.0
        @histogram = Histogram.new
      end

      def add(record, long_stream)
        @requests += 1
        @errors += 1 if record.status.to_i >= 500
        return @not_run += 1 unless record.ran?

        @gvl_ms += (record.run_ms || record.cpu_ms).to_f # A long stream, too, makes others wait while it runs.
        long_stream ? @long_streams += 1 : histogram.add(record)
      end

      def merge(other)
        @requests += other.requests
        @errors += other.errors
        @not_run += other.not_run
        @long_streams += other.long_streams
        @gvl_ms += other.gvl_ms
        histogram.merge(other.histogram)
        self
      end

      def figures = { requests:, errors:, not_run:, long_streams:, **histogram.totals.figures }
    end
  end
end
