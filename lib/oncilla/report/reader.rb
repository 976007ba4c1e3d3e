# frozen_string_literal: true

require_relative "decoder"
require_relative "deduplicator"
require_relative "filter"
require_relative "record"
require_relative "sources"

module Oncilla
  module Report
    # Gives the requests in GVL logs and JSON access logs, one Record at a time.
    #
    #   Reader.new(["log/gvl", $stdin], filter: Filter.new(since: "1h")).each { |record| ... }
    class Reader
      include Enumerable

      BATCH = 256
      private_constant :BATCH

      # Counts of what the last `each` left out: lines that were no record, records of a newer format, second lines of
      # requests that were in both logs, and requests that the filter refused.
      attr_reader :skipped, :newer, :duplicates, :filtered

      attr_reader :filter

      # Sources are paths of files or folders, or open IOs. `progress` is called with the bytes read and their total.
      # Both are nil for a pipe.
      def initialize(sources, filter: Filter.new, progress: nil)
        @sources = Sources.new(sources)
        @filter = filter
        @progress = progress
        reset
      end

      # Raises Oncilla::Error if a source cannot be read, or if there was no request to give.
      def each
        return enum_for(:each) unless block_given?

        reset
        deduplicator = Deduplicator.new
        each_batch do |lines|
          Decoder.call(lines).each do |fields|
            record = record_of(fields)
            yield record if record && wanted?(record, deduplicator)
          end
        end
        raise Error, why_empty if @given.zero?

        self
      end

      # The gzip files that could be read only in part.
      def damaged = @sources.damaged

      # Sentences about input that was left out, for the user.
      def notes
        [
          ("Lines skipped as torn, altered or written by other programs: #{skipped}." if skipped.positive?),
          ("Records left out for their newer format: #{newer}. Upgrade Oncilla to read them." if newer.positive?),
          ("Requests found in both logs, and counted once: #{duplicates}." if duplicates.positive?),
          ("Read only up to where the gzip data breaks: #{damaged.join(", ")}." if damaged.any?)
        ].compact
      end

      private

      def reset
        @given = @skipped = @newer = @duplicates = @filtered = @newest_version = 0
      end

      def each_batch
        total = @sources.total_bytes
        lines = [] #: Array[String]
        @sources.each_line do |line|
          lines << line if line.force_encoding(Encoding::BINARY).start_with?("{") || line.match?(/\S/)
          next if lines.size < BATCH

          yield lines
          lines.clear
          @progress&.call(total && @sources.bytes_read, total)
        end
        yield lines
      end

      def record_of(fields)
        version = fields && fields[:oncilla]
        return count_newer(version) if version.is_a?(Integer) && version > Record::FORMAT_VERSION

        record = Record.from(fields) if fields && version == Record::FORMAT_VERSION
        @skipped += 1 unless record
        record
      end

      # Not an error at once, since a client can get such text into another program's line.
      def count_newer(version)
        @newer += 1
        @newest_version = [@newest_version, version].max
        nil
      end

      def wanted?(record, deduplicator)
        if !filter.match?(record)
          @filtered += 1
        elsif deduplicator.seen?(record)
          @duplicates += 1
        else
          @given += 1
          return true
        end
        false
      end

      def why_empty
        if filtered.positive?
          "no request matches #{filter}, of #{filtered} in #{@sources}. Widen the filter or leave it out."
        elsif newer.positive?
          "#{@sources} is in log format #{@newest_version}, and this Oncilla reads up to format " \
            "#{Record::FORMAT_VERSION}. Upgrade Oncilla to read it."
        else
          ["no requests in #{@sources}. Have the server write some with --gvl-log DIR, or with " \
           "--access-log PATH --access-log-format json.", *notes].join("\n")
        end
      end
    end
  end
end
