# frozen_string_literal: true

require_relative "group"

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
  end
end
