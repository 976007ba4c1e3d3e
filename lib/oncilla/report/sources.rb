# frozen_string_literal: true

require "zlib"

require_relative "../base/errors"

module Oncilla
  module Report
    # The lines of files, folders and open streams, plain or gzipped.
    # @api private
    class Sources
      # Far above a record's 4 KiB. A file with no line ends is so read in pieces, and not into memory.
      LONGEST_LINE = 64 * 1024
      GZIP_MAGIC = "\x1F\x8B".b.freeze

      # The gzip files that ended early or were corrupt. Their lines up to that point were given.
      attr_reader :damaged

      def initialize(sources)
        @sources = sources.map { |source| source.respond_to?(:ungetbyte) ? source : File.path(source) }
        @inputs = @sources.flat_map { |source| source.is_a?(String) ? files_in(source) : [source] }
                          .uniq { |input| input.is_a?(String) ? identity(input) : input }
        @damaged = []
        @finished_bytes = 0
      end

      def to_s = @sources.map { |source| name_of(source) }.join(", ")

      # Nil if a pipe is among them.
      def total_bytes = (@inputs.sum { |path| File.size?(path) || 0 } if regular_files?)

      # Only for sources that have a total.
      def bytes_read = @finished_bytes + (@file&.pos || 0)

      def each_line(&)
        @damaged = []
        @finished_bytes = 0
        @inputs.each do |input|
          input.is_a?(String) ? read_file(input, &) : read(input.binmode, &)
        rescue Zlib::Error
          damaged << name_of(input)
        rescue SystemCallError => e
          # A running server deletes its oldest file when the log reaches its cap.
          raise unreadable(input, e) unless e.is_a?(Errno::ENOENT)
        end
      end

      private

      def regular_files? = @inputs.all? { |input| input.is_a?(String) && File.file?(input) }

      def name_of(input) = input.is_a?(String) ? input.dup.force_encoding(Encoding::UTF_8).scrub : "standard input"

      def identity(path) = File.file?(path) ? File.realpath(path) : path

      def files_in(path)
        return [path] unless File.stat(path).directory?

        Dir.open(path, &:close) # A glob is silent about a folder that it may not list.
        Dir.glob("**/*", base: path).map { |name| File.join(path.b, name.b) }.select { |file| File.file?(file) }
      rescue SystemCallError => e
        raise unreadable(path, e)
      end

      def unreadable(input, error)
        Error.new("cannot read #{name_of(input)}: #{SystemError.reason(error).scrub}. " \
                  "Name a log's file or folder that this user can read, or - for standard input.")
      end

      def read_file(path, &)
        File.open(path, "rb") do |file|
          @file = file
          read(file, &)
        ensure
          @finished_bytes += file.size
          @file = nil
        end
      end

      def read(io, &)
        return read_gzip(io, &) if gzip?(io)

        encoding = io.set_encoding_by_bom
        io.set_encoding(encoding, Encoding::UTF_8, invalid: :replace) if encoding
        io.each_line(LONGEST_LINE, &)
      end

      def gzip?(io)
        start = io.read(GZIP_MAGIC.size) or return false
        io.ungetbyte(start)
        start == GZIP_MAGIC
      end

      # `cat *.gz` gives several members in a row. GzipReader.zcat reads those too, but not from a pipe.
      def read_gzip(io, &)
        until io.eof?
          member = Zlib::GzipReader.new(io, external_encoding: Encoding::BINARY)
          member.each_line(LONGEST_LINE, &)
          unused = member.unused
          member.finish
          io.ungetbyte(unused) if unused
        end
      end
    end
  end
end
