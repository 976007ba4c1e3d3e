# frozen_string_literal: true

require_relative "scheduling"

module Oncilla
  module Config
    # The most requests that one process runs at once, and the reason for that number. Resolves `threads :auto`.
    # @api private
    class ThreadCeiling
      AUTO = 32
      # Without admission every thread competes for the GVL, so a high ceiling would only add stalls.
      AUTO_IN_PLAIN_POOL = 5
      # An app that is right on Puma copes with so many threads, whatever its pools.
      PUMA_DEFAULT = 5

      # What the banner says of it.
      Summary = Struct.new(:threads, :origin, :warning, :pools)

      attr_reader :count, :origin

      # `pools` has the size of each database pool, with nil for one that has no limit.
      # The block gives the size of the smallest pool of any other library, if there is one.
      def initialize(settings, pools:, scheduling: Scheduling.new(settings), &other_pool)
        @pools = pools
        @other_pool = other_pool
        @settings = settings
        @scheduling = scheduling
        @smallest_pool = pools.compact.min
        configured = settings.max_threads
        @count, @origin = configured.is_a?(Integer) ? [configured, configured_origin] : automatic
      end

      # The settings with this ceiling as `max_threads`.
      def settings = @settings.with(:max_threads, count)

      # Whether a pool that the app makes later can lower it.
      def follows_pools? = @settings.max_threads == :auto && count > PUMA_DEFAULT

      # What it comes to beside a pool of another library. Few requests may use that one, so it never goes below Puma's.
      def beside(pool) = [pool || AUTO, PUMA_DEFAULT].max

      def summary = Summary.new(count, origin, warning, @pools)

      def warning
        pool = @smallest_pool
        return unless pool && count > pool

        "#{count} threads share a database pool of #{pool}, so requests may time out waiting for a connection. " \
          "Raise the pool to #{count} in the database's configuration, or set ONCILLA_THREADS=auto."
      end

      private

      def configured_origin
        source = @settings.source(:max_threads)
        return "from #{source}" unless @settings.source_kind(:max_threads) == :puma_default

        @scheduling.admission? ? "#{source}; ONCILLA_THREADS=auto allows up to #{AUTO}" : source
      end

      def automatic
        count, reason = automatic_limit
        minimum = @settings.min_threads
        return [count, reason] if minimum <= count

        [minimum, "auto, raised to the minimum from #{@settings.source(:min_threads)}"]
      end

      def automatic_limit
        limits = [@scheduling.admission? ? [AUTO, "auto"] : [AUTO_IN_PLAIN_POOL, "auto, for a plain thread pool"],
                  [beside(@other_pool&.call), "auto, limited by the smallest connection pool"],
                  [database_limit, "auto, limited by Active Record's smallest pool"]]
        limits.min_by(&:first) #: [Integer, String]
      end

      # A health check runs beyond the ceiling, so a pool that is large enough keeps a connection for it.
      def database_limit
        pool = @smallest_pool or return AUTO
        pool > PUMA_DEFAULT && @settings.health_checks.any? ? pool - 1 : [pool, 1].max
      end
    end
  end
end
