# frozen_string_literal: true

module Oncilla
  module Report
    # Counts a request once, though it leaves a line in both the GVL log and the access log.
    #
    # Equal lines within one log are different requests: a fast server ends many in a millisecond. A line that has
    # no match yet is kept as 8 bytes in a bucket string, where a Set would take several times that.
    # @api private
    class Deduplicator
      BUCKETS = 1 << 14

      def initialize
        @gvl_log = []
        @access_log = []
      end

      # Whether the other log has given this request already. If not, it is remembered.
      def seen?(record)
        fingerprint = record.fingerprint
        access_log = record.access_log?
        return true if take(access_log ? @gvl_log : @access_log, fingerprint)

        bucket = (access_log ? @access_log : @gvl_log)[fingerprint % BUCKETS] ||= "".b
        [fingerprint].pack("q", buffer: bucket)
        false
      end

      private

      def take(buckets, fingerprint)
        bucket = buckets[fingerprint % BUCKETS] or return
        bucket.slice!([fingerprint].pack("q"))
      end
    end
  end
end
