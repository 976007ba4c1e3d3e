# frozen_string_literal: true

require_relative "../base/errors"
require_relative "codings"
require_relative "response"

module Oncilla
  module Edge
    # Compresses a response, if that is worthwhile, safe, and what the client asks for.
    # @api private
    class Compression
      TYPES = %r{\A(?:text/(?!event-stream)|font/(?:ttf|otf)|image/(?:bmp|x-icon|vnd\.microsoft\.icon)|
                 [^;]*[/+-](?:json|ndjson|jsonl|xml|javascript|ecmascript|yaml|wasm)\s*(?:;|\z))}xin
      # These describe the bytes as the app made them.
      OUTDATED = %w[content-length accept-ranges content-md5 content-digest repr-digest digest].freeze

      # A body whose pieces are each compressed and flushed as they come.
      class Stream
        # The length is what the app has declared, or nil.
        def initialize(body, length, &compressor)
          @body = body
          @length = length
          @given = 0
          @compressor = compressor
        end

        # Any thread may yield.
        def each
          # @type var compressor: untyped
          compressor = @compressor.call
          lock = Mutex.new
          @body.each do |piece|
            lock.synchronize { yield compress(compressor, piece) } if piece && !piece.empty?
          end
          lock.synchronize { yield finish(compressor) }
        ensure
          compressor&.close
        end

        private

        def compress(compressor, piece)
          @given += piece.bytesize
          compressor.write(piece).b << compressor.flush.b
        end

        # The client no longer gets the length, by which it could tell.
        def finish(compressor)
          return compressor.finish if [nil, @given].include?(@length)

          raise Error, "the body has #{@given} bytes, and its content-length says #{@length}"
        end
      end

      def initialize(settings)
        @settings = settings
      end

      # `once` says that the result will be cached.
      def apply(response, exchange, once:)
        return add_vary(response) if response.status == 304 && response.headers.key?("vary")
        return unless worthwhile?(response)

        add_vary(response)
        response.scope = :chosen if response.scope == :any
        coding = exchange.coding
        compress(response, coding, once) if coding && (response.length || 1).positive? && safe?(response, exchange)
      end

      private

      def worthwhile?(response)
        length = response.length
        length = response["content-length"]&.to_i if length&.zero? # Middleware has emptied the body of a HEAD.
        TYPES.match?(response["content-type"].to_s) && transformable?(response) &&
          (length.nil? || length >= @settings.compress_min_size) &&
          (response.file.nil? || length.to_i <= @settings.compress_file_limit)
      end

      def transformable?(response)
        response.status >= 200 && ![204, 206, 304].include?(response.status) &&
          !response.directives.key?("no-transform") && (response.file || response.body.respond_to?(:each)) &&
          %w[content-encoding transfer-encoding content-range x-sendfile].none? { |name| response.headers.key?(name) }
      end

      # BREACH reads a secret from the sizes of responses to requests that another site makes a browser send.
      def safe?(response, exchange)
        return true if response.public?
        return !personal?(response, exchange) unless @settings.compress_private

        exchange.request_field("sec-fetch-site") != "cross-site" || !credentials?(exchange)
      end

      def credentials?(exchange) = %w[cookie authorization x-csrf-token].any? { |name| exchange.request_field(name) }

      def personal?(response, exchange)
        credentials?(exchange) || response.headers.key?("set-cookie") || response.varies_by?("cookie") ||
          response.directives.keys.intersect?(%w[private no-store])
      end

      def add_vary(response)
        return if response.varies_by?("accept-encoding")

        response.headers["vary"] = [response["vary"], "Accept-Encoding"].compact.join(", ")
      end

      def compress(response, coding, once)
        body = response.body
        kind = Codings::ALL.fetch(coding)
        bytes = response.file ? response.read_file : (joined(body) if body.is_a?(Array))
        response.body = bytes ? [whole(kind, bytes, once)] : stream(kind, body, response.length)
        relabel(response, coding)
      end

      def joined(parts) = parts.one? ? parts.compact.first : parts.compact.map(&:b).join

      def stream(kind, body, length)
        Stream.new(body, length) { kind.new(padding: padding(Random.rand(1 << 16)), once: false) }
      end

      # The padding comes from a keyed hash of the body, so that repeating a request does not average it out.
      def whole(kind, bytes, once)
        # @type var compressor: untyped
        compressor = kind.new(padding: padding(bytes.hash), once:)
        compressor.write(bytes).b << compressor.finish.b
      ensure
        compressor&.close
      end

      def padding(number) = @settings.compress_padding.then { |most| most.zero? ? 0 : 1 + (number % most) }

      # RFC 9110 8.8.1: a strong validator stands for these very bytes.
      def relabel(response, coding)
        etag = response["etag"]
        response.headers["etag"] = "W/#{etag}" if etag && !etag.start_with?("W/")
        response.headers["content-encoding"] = coding.name
        OUTDATED.each { |name| response.headers.delete(name) }
      end
    end
  end
end
