# frozen_string_literal: true

module Oncilla
  module Worker
    # What a before_thread_start hook gets, to read and change the number of app threads.
    class PoolSize
      attr_reader :min_threads, :max_threads

      # The block applies a new minimum and maximum.
      def initialize(settings, &resize)
        @min_threads = settings.min_threads
        @max_threads = settings.max_threads
        @resize = resize
      end

      # Raises ArgumentError for counts that `threads` would refuse.
      def update_thread_pool_min_max(min: min_threads, max: max_threads)
        least = Integer(min)
        most = Integer(max)
        unless most.between?(1, Config::Shorthands::MOST_THREADS) && least.between?(0, most)
          raise ArgumentError, "cannot run #{least} to #{most} threads. Use a maximum from 1 to " \
                               "#{Config::Shorthands::MOST_THREADS}, and a minimum from 0 to the maximum."
        end

        @resize.call(@min_threads = least, @max_threads = most)
        nil
      end
    end
  end
end
