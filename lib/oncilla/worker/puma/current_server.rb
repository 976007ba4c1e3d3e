# frozen_string_literal: true

require_relative "../pool_stats"

module Oncilla
  module Worker
    # What `Puma::Server.current` gives on an app thread.
    # @api private
    class CurrentServer
      def initialize(size, stats:, settings:)
        @size = size
        @stats = stats
        @settings = settings
      end

      # Where Puma's class looks, and so does the one in compat/.
      def attach(thread) = thread.instance_variable_set(:@puma_server, self)

      def min_threads = @size.min_threads

      def max_threads = @size.max_threads

      def update_thread_pool_min_max(**bounds) = @size.update_thread_pool_min_max(**bounds)

      def options = @settings.puma_options

      def stats = @stats.to_h

      def backlog = stats[:backlog]

      def running = stats[:running]

      def pool_capacity = stats[:pool_capacity]

      def requests_count = stats[:requests_count]

      def shutting_down? = @stats.leaving?

      # The settings hold secrets.
      def inspect = "#<#{self.class}>"
    end
  end
end
