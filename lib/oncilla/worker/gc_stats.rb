# frozen_string_literal: true

module Oncilla
  module Worker
    # Tells the core what the collector has done, for the metrics and the logs.
    # @api private
    class GcStats
      # Before Ruby 3.3, the heaps' sizes cannot be set one by one.
      SIZED_HEAPS = RUBY_VERSION >= "3.3"

      def initialize(engine)
        @engine = engine
        @lock = Mutex.new
        @count = GC.count
        @time = GC.total_time
        @major = GC.stat.fetch(:major_gc_count, 0)
        note_interpreter
      end

      # After each request.
      def update = (@lock.synchronize { publish } if GC.count != @count)

      private

      def publish
        time = GC.total_time
        stat = GC.stat
        count = stat.fetch(:count)
        major = stat.fetch(:major_gc_count, 0)
        @engine.count_collections(time - @time, (count - major) - (@count - @major), major - @major)
        @time = time
        @count = count
        @major = major
        note_interpreter
      end

      def note_interpreter
        slots = SIZED_HEAPS ? GC.stat_heap.values.filter_map { |heap| heap[:heap_eden_slots] } : [] #: Array[Integer]
        @engine.note_interpreter(defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?, slots)
      end
    end
  end
end
