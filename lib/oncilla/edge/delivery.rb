# frozen_string_literal: true

require_relative "bodies"
require_relative "caching"
require_relative "compression"
require_relative "response"
require_relative "sendfile"

module Oncilla
  module Edge
    # Takes a response through the steps that are on: X-Sendfile, compression, the cache, and then conditions and
    # ranges. The cache comes before the last, so that it learns the whole of what a client asks for in part.
    # @api private
    class Delivery
      # The settings as they hold for this app: `compress` lists the codings, and `x_sendfile` is decided.
      def self.resolve(settings)
        wanted = settings.compress || settings.response_cache
        settings.with(:compress, settings.compress && Codings.available)
                .with(:response_cache, !settings.surely_development? && settings.response_cache)
                .with(:x_sendfile, settings.x_sendfile.nil? ? wanted || Sendfile.configured? : settings.x_sendfile)
      end

      # Nil if no step is on.
      def self.for(settings, log:)
        new(settings, log:) if settings.compress || settings.response_cache || settings.x_sendfile
      end

      def initialize(settings, log:)
        @sendfile = (Sendfile.new(log:) if settings.x_sendfile)
        @compression = (Compression.new(settings) if settings.compress)
        @caching = (Caching.new(settings) if settings.response_cache)
      end

      def concerns?(headers) = @compression || @caching ? headers.respond_to?(:each) : Sendfile.named_in?(headers)

      # Yields the response to send.
      def deliver(exchange, status, headers, body)
        # @type var response: untyped
        response = Response.new(status, headers, body)
        @sendfile&.apply(response, exchange)
        ranged = @caching || response.file
        examine_body(response, exchange) unless response.file
        announce_ranges(response) if ranged && response.file
        transform(response, exchange)
        select_part(response, exchange, ranged)
        yield response
      ensure
        response&.close
      end

      private

      def examine_body(response, exchange)
        body = response.body
        return if response.status == 101 || open_file(response, exchange)

        parts = Bodies.parts_of(body, response.headers)
        hides_nothing = body.respond_to?(:to_path) || body.respond_to?(:ranges) || !body.respond_to?(:each)
        response.body = parts || (hides_nothing ? body : Bodies::Pieces.new(body))
      end

      # A File has a position, and its path may lead elsewhere by now.
      def open_file(response, exchange)
        body = response.body
        return whole_file(response, exchange) if response.status == 206
        return unless response.status == 200 && body.respond_to?(:to_path) && !body.is_a?(File)

        body.to_path&.then { |path| response.open_file(path) }
      end

      # Of any but a static file, the app may mean to withhold the rest.
      def whole_file(response, exchange)
        path, = Bodies.range_of(response.body, response.headers)
        return unless path && @caching&.static_file?(path, exchange) && response.open_file(path)

        response.headers.delete("content-range")
        response.status = 200
      end

      # A date would not do as a validator: a URL may next lead to an older file, even another user's.
      def announce_ranges(response)
        response.headers["accept-ranges"] ||= "bytes"
        return if response["last-modified"]

        stat = response.file.stat
        response.headers["etag"] ||= %("#{[stat.ino, stat.size, stat.ctime.strftime("%s%N")].join("-")}")
      end

      def transform(response, exchange)
        freshness = @caching&.judge(response, exchange)
        @compression&.apply(response, exchange, once: !freshness.nil? && !response.file.nil?)
        @caching&.store(response, exchange, freshness) if freshness
      end

      # An app compares validators with its own, and compression has changed those.
      def select_part(response, exchange, ranged)
        whole = ranged && response.body.is_a?(Response::FilePart) && response["accept-ranges"] == "bytes"
        return unless response.status == 200 && (whole || response.scope == :chosen)
        return unless %w[GET HEAD].include?(exchange.request_line.fetch(0))

        apply_conditions(response, exchange, whole ? response.body.bytesize : 0)
      end

      def apply_conditions(response, exchange, size)
        status, offset, length = exchange.select_part(response["etag"], response["last-modified"], size)
        return if status == 200

        response.status = status
        return omit_body(response, size) unless status == 206

        response.headers["content-range"] = "bytes #{offset}-#{offset + length - 1}/#{size}"
        response.body = Response::FilePart.new(response.file, offset, length)
      end

      def omit_body(response, size)
        %w[content-type content-length content-encoding content-language].each { |name| response.headers.delete(name) }
        response.body = []
        return if response.status == 304

        %w[cache-control expires].each { |name| response.headers.delete(name) }
        response.headers["content-range"] = "bytes */#{size}"
      end
    end
  end
end
