# frozen_string_literal: true

require "stringio"

module Oncilla
  module Edge
    # The compressors. Each has `write`, `flush` and `finish`, which return the bytes that are ready, and adds so many
    # bytes of padding that decoders pass over. They release the GVL. `once` is for a body that will be cached.
    # @api private
    module Codings
      # RFC 1952. The padding is the header's comment.
      class Gzip
        FEATURE = "zlib"

        def initialize(padding:, once:)
          @output = StringIO.new("".b)
          @writer = Zlib::GzipWriter.new(@output, once ? 9 : 2)
          @writer.mtime = 0
          @writer.comment = "." * (padding - 1) if padding.positive?
        end

        def write(bytes) = take { @writer.write(bytes) }

        def flush = take { @writer.flush }

        def finish = take { @writer.finish }

        # Frees zlib's memory now, and spares its warning.
        def close = (@writer.finish unless @writer.closed?)

        private

        def take
          yield
          @output.string.tap { @output.string = "".b }
        end
      end

      # RFC 8878. The padding is a skippable frame. These levels keep within the window of RFC 9659.
      class Zstd
        FEATURE = "zstd-ruby"
        SKIPPABLE = 0x184D2A50

        def initialize(padding:, once:)
          @padding = padding
          @stream = Object.const_get("Zstd::StreamingCompress").new(level: once ? 12 : 3)
        end

        def write(bytes) = @stream.compress(bytes)

        def flush = @stream.flush

        def finish = @stream.finish.b + (@padding.zero? ? "" : [SKIPPABLE, @padding].pack("VVx#{@padding}"))

        def close = nil
      end

      # RFC 7932 9.2. The padding is a block of metadata, which can follow a flush.
      class Brotli
        FEATURE = "brotli"
        METADATA = 0b010110

        def initialize(padding:, once:)
          @padding = padding
          @stream = Object.const_get("Brotli::Compressor").new(quality: once ? 9 : 4)
        end

        def write(bytes) = @stream.process(bytes)

        def flush = @stream.flush

        def finish
          return @stream.finish if @padding.zero?

          flush.b + [METADATA | ((@padding - 1) << 6)].pack("vx#{@padding}") + @stream.finish.b
        end

        def close = nil
      end

      ALL = { zstd: Zstd, br: Brotli, gzip: Gzip }.freeze

      # The names of those whose libraries load.
      def self.available
        ALL.select do |_, coding|
          require coding::FEATURE
          coding.new(padding: 0, once: false).close
          true
        rescue LoadError, NameError, ArgumentError # The last two for a gem that is too old.
          false
        end.keys
      end
    end
  end
end
