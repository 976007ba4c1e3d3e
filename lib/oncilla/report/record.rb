# frozen_string_literal: true

require "date"

module Oncilla
  module Report
    # One request of a log. Its readers have the names of the log's fields, and give nil where a field is absent.
    class Record
      # @api private
      FORMAT_VERSION = 1

      # No real number reaches this, and sums of such numbers stay finite.
      LARGEST = 1e12
      TIME = /\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z\z/
      COUNTS = %i[status worker workers threads].freeze
      # A time without a zone could be in any, so it is not among these.
      ZONED_TIME = /\A\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)\z/
      private_constant :LARGEST, :TIME, :COUNTS, :ZONED_TIME

      # Takes a parsed line. Returns nil unless it is valid, so that no reader has to doubt a field's type.
      # @api private
      def self.from(fields)
        record = new(fields)
        record.valid? ? record : new(normalize(fields)).then { |normal| normal if normal.valid? }
      end

      # A log collector that parses a line and writes it again may change the time's zone, or give a count a point.
      def self.normalize(fields)
        whole = fields.slice(*COUNTS).select { |_, count| count.is_a?(Float) && (count % 1).zero? }
        fields.merge(whole.transform_values(&:to_i), time: in_utc(fields[:time]))
      end

      def self.in_utc(text)
        return unless text.is_a?(String) && text.ascii_only? && ZONED_TIME.match?(text)

        DateTime.iso8601(text.sub(" ", "T")).new_offset("+00:00").strftime("%FT%T.%LZ")
      rescue ArgumentError
        nil
      end
      private_class_method :normalize, :in_utc

      # When the request ended: ISO 8601 text in UTC, which sorts as the times do.
      attr_reader :time

      # The share of requests that its log was keeping, up to 1.
      attr_reader :sample

      attr_reader :route, :status, :worker, :workers, :threads, :saturation, :expected_ms, :held_back_ms,
                  :duration_ms, :queue_ms, :ceiling_ms, :app_ms, :run_ms, :idle_ms, :stall_ms, :cpu_ms, :gc_ms

      # @api private
      def initialize(fields)
        @fields = fields
        @time, @route, @status, @worker, @workers, @threads, @saturation, @expected_ms, @held_back_ms =
          fields.values_at(:time, :route, :status, :worker, :workers, :threads, :saturation, :expected_ms,
                           :held_back_ms)
        @duration_ms, @queue_ms, @ceiling_ms, @app_ms, @run_ms, @idle_ms, @stall_ms, @cpu_ms, @gc_ms =
          fields.values_at(:duration_ms, :queue_ms, :ceiling_ms, :app_ms, :run_ms, :idle_ms, :stall_ms, :cpu_ms, :gc_ms)
        @sample = fields[:sample] || 1
      end

      # How many were open in its worker when it ended.
      def streams = @fields[:streams] || 0
      def websockets = @fields[:websockets] || 0

      # As logged, so percent-encoded. The GVL log has neither.
      def path = String.try_convert(@fields[:path])
      def query? = @fields.key?(:query)

      # These two are known only for a request during which Ruby collected garbage.
      def yjit = (@fields[:yjit] if [true, false].include?(@fields[:yjit]))

      def heap_slots
        slots = Array.try_convert(@fields[:heap_slots])
        slots if slots&.all? { |count| count.is_a?(Integer) && amount?(count) }
      end

      def request_method = @fields[:method]
      def admission? = @fields[:admission] == true
      def health? = @fields[:health] == true

      # Whether the response had no stated length. Behind Rack::Deflater none has; see Filter#long_stream?.
      def stream? = @fields[:stream] == true

      # False where the server answered by itself: cached, shed, refused or timed out.
      def ran? = !app_ms.nil?

      # Whether run, idle and stall are known. Ruby 3.1 cannot measure them.
      def gvl? = !run_ms.nil?

      # Whether it comes from the access log, and not from the GVL log.
      def access_log? = @fields.key?(:bytes)

      # Equal for the two lines that a request leaves when both logs are on.
      # @api private
      def fingerprint = [time, worker, duration_ms, queue_ms, app_ms, cpu_ms].hash

      # @api private
      def valid? = text_valid? && threads.is_a?(Integer) && timings_present? && numbers_valid? && load_valid?

      private

      def text_valid?
        name = route
        time.is_a?(String) && time.ascii_only? && TIME.match?(time) &&
          (name.nil? || (name.is_a?(String) && name.valid_encoding?))
      end

      def timings_present?
        return false unless queue_ms
        return !gvl? unless ran?

        !(cpu_ms.nil? || gc_ms.nil? || (gvl? && (idle_ms.nil? || stall_ms.nil?)))
      end

      # With no Array and no block, which counts in a log of millions.
      def numbers_valid?
        amounts?(status, worker, workers) && amounts?(threads, saturation, sample) &&
          amounts?(duration_ms, queue_ms, ceiling_ms) && amounts?(app_ms, cpu_ms, gc_ms) &&
          amounts?(run_ms, idle_ms, stall_ms) && sample.positive?
      end

      def load_valid? = amounts?(expected_ms, held_back_ms, streams) && amount?(websockets)

      def amounts?(first, second, third) = amount?(first) && amount?(second) && amount?(third)

      def amount?(value)
        case value
        when Float then value >= 0.0 && value < LARGEST
        when Integer then value >= 0 && value < LARGEST
        else value.nil?
        end
      end
    end
  end
end
