# frozen_string_literal: true

require "rack/utils"

require_relative "freshness"

module Oncilla
  module Edge
    # Decides what the core's cache learns from the app, and what it forgets.
    # @api private
    class Caching
      # The core reads it. A nil body stands for the file as it is.
      Lesson = Struct.new(:status, :headers, :vary, :scope, :age, :lifetime, :body, :path, :descriptor,
                          keyword_init: true)

      SAFE_METHODS = %w[GET HEAD OPTIONS TRACE].freeze
      # About one request or one connection.
      PASSING = %w[x-request-id x-runtime server-timing traceresponse age date connection keep-alive te upgrade
                   proxy-connection proxy-authenticate proxy-authentication-info].freeze
      # Rails and Turbo choose a page's format and layout by these, and do not always say so.
      UNSTATED_VARY = %w[accept content-type x-requested-with turbo-frame].freeze
      # Up to this size, the core sends head and body in one call.
      SMALL_FILE = 32 * 1024
      # What ActionDispatch::Static may add to a path.
      STATIC_SUFFIX = %r{\A(/?index\.html|\.html)?(\.br|\.gz)?\z}n

      # A body that is kept as it is sent, unless it grows too large.
      class Recording
        def initialize(body, limit, &on_end)
          @body = body
          @limit = limit
          @on_end = on_end
          @bytes = "".b
        end

        def each
          @body.each do |piece|
            record(piece) if piece
            yield piece
          end
          @bytes&.then { |bytes| @on_end.call(bytes) }
        end

        private

        def record(piece)
          bytes = @bytes or return
          bytes.bytesize + piece.bytesize > @limit ? @on_end.call(@bytes = nil) : bytes << piece.b
        end
      end

      def initialize(settings)
        @max_age = settings.response_cache_max_age
        @item_limit = [settings.response_cache_item_limit, settings.response_cache || 0].min
        folder = ::Rails.public_path if defined?(::Rails.public_path)
        @public = "#{File.absolute_path(folder || "public")}/".b
      end

      # Returns the response's freshness if it is to be stored.
      def judge(response, exchange)
        return invalidate(response, exchange) unless exchange.cache_wants?

        freshness = Freshness.new(response) if response.public?
        return freshness if freshness&.storable? && shareable?(response, exchange)

        exchange.teach(nil)
        nil
      end

      # With the response as it will be sent.
      def store(response, exchange, freshness)
        lesson = lesson_for(response, freshness, static: static_file?(response.file&.path, exchange))
        case (body = response.body)
        when Response::FilePart
          lesson.body = response.read_file if body.bytesize <= [SMALL_FILE, @item_limit].min
          exchange.teach(lesson)
        when Array then teach(exchange, lesson, (body.compact.map(&:b).join if response.length.to_i <= @item_limit),
                              response)
        else record(response, exchange, lesson)
        end
      end

      # Whether this is the file under public/ that the URL names.
      def static_file?(path, exchange)
        expected = @public + ::Rack::Utils.unescape_path(exchange.request_line.fetch(1)).b.delete_prefix("/")
        actual = path ? File.absolute_path(path).b : ""
        actual.start_with?(expected) && STATIC_SUFFIX.match?(actual.delete_prefix(expected))
      end

      private

      # Logged-in browsers have to teach it the assets, but nothing that their cookies may have chosen.
      def shareable?(response, exchange)
        return false unless response.file || response.body.respond_to?(:each)
        return false if exchange.request_field("cache-control")&.match?(/no-store/i)

        exchange.request_field("cookie").nil? || static_file?(response.file&.path, exchange)
      end

      # Many a body rescues its client's leaving, and ends as if it were whole.
      def record(response, exchange, lesson)
        response.body = Recording.new(response.body, @item_limit) do |bytes|
          teach(exchange, lesson, (bytes if response["content-length"] || !exchange.client_closed?), response)
        end
      end

      def lesson_for(response, freshness, static:)
        file = response.file
        age = freshness.age
        headers = response.headers.except(*PASSING, *response["connection"].to_s.downcase.scan(/[^\s,]+/))
        vary = (response.vary.map { |name| name.tr("_", "-") } - ["accept-encoding"]) | (static ? [] : UNSTATED_VARY)
        Lesson.new(status: response.status, headers:, vary: vary.join(","), scope: response.scope, age:,
                   lifetime: [freshness.lifetime, age + @max_age].min, path: file&.path, descriptor: file&.fileno)
      end

      # A body that is not as long as the app has said is not whole.
      def teach(exchange, lesson, bytes, response)
        declared = response["content-length"]
        lesson.body = bytes
        exchange.teach((lesson if bytes && (declared.nil? || declared.to_i == bytes.bytesize)))
      end

      # RFC 9111 4.4
      def invalidate(response, exchange)
        verb, path, query = exchange.request_line
        return if response.status >= 400 || SAFE_METHODS.include?(verb)

        exchange.invalidate(path, query)
        %w[location content-location].each do |name|
          target = response[name]&.match(%r{\A(?:\w+://[^/]*)?(/[^?#]*)\??([^#]*)}n)
          exchange.invalidate(target[1].to_s, target[2].to_s) if target
        end
        nil
      end
    end
  end
end
