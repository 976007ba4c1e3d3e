# frozen_string_literal: true

require "digest"
require "rack"

module Bench
  module Soak
    # Puts the `mark` of each request in its response, so that the client can tell a wrong byte or another's answer.
    # A whole body gets a digest in a header, and a stream gets the mark after each piece. `/shared` is for the cache.
    class Marks
      def initialize(app)
        @app = app
      end

      def call(env)
        mark = env["QUERY_STRING"][/\bmark=([\w-]+)/, 1] or return @app.call(env)
        status, headers, body = env["PATH_INFO"] == "/shared" ? shared(mark) : @app.call(env)
        return [status, headers, marked_stream(body, mark)] unless body.respond_to?(:to_ary)

        parts = body.to_ary
        [status, headers.merge("x-digest" => Digest::SHA256.hexdigest(mark + parts.map(&:b).join)), parts]
      end

      private

      # From 32 bytes to 500 KB, and soon out of date, so that hits and misses mix.
      def shared(mark)
        random = Random.new(mark[/\d+/].to_i)
        [200, { "content-type" => "text/plain", "cache-control" => "public, max-age=20" },
         [random.bytes(16 << random.rand(15)).unpack1("H*")]]
      end

      def marked_stream(body, mark)
        pieces = Enumerator.new { |out| body.each { |piece| out << "#{piece}: #{mark}\n\n" } }
        Rack::BodyProxy.new(pieces) { body.close }
      end
    end
  end
end
