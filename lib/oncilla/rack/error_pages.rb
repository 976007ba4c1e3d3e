# frozen_string_literal: true

module Oncilla
  module Rack
    # Makes the response to an error that the app did not handle: that of `lowlevel_error_handler`, or a plain page.
    # @api private
    class ErrorPages
      SHOW_BACKTRACE = "oncilla.show_backtrace"
      LOOPBACK = /\A(127(\.\d+){3}|::1)\z/
      LOCAL_NAME = /\A(([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])\z/i
      PROXY_HEADER = /\AHTTP_(VIA\z|.*(FORWARDED|_IP\z)|X_REQUEST_START\z)/

      # Tells a developer's own browser from any other client. A proxy on this machine connects from loopback too, but
      # gives itself away by a header, by HTTP/1.0, or by the public name in Host.
      def self.local_client?(env)
        LOOPBACK.match?(env["REMOTE_ADDR"]) && LOCAL_NAME.match?(env["SERVER_NAME"]) &&
          env["SERVER_PROTOCOL"] == "HTTP/1.1" && env.keys.none?(PROXY_HEADER)
      end

      def initialize(settings, log:)
        @handler = settings.lowlevel_error_handler
        @show_errors = settings.environment == "development" && !settings.proxy_protocol
        @log = log
      end

      # Notes in a new env whether its client may see a backtrace, before the app or a setting has changed it.
      def prepare(env) = (env[SHOW_BACKTRACE] = ErrorPages.local_client?(env) if @show_errors)

      # The body is always an Array.
      def call(error, env, status) = (ask_handler([error, env, status]) if @handler) || plain_page(error, env, status)

      private

      def ask_handler(arguments)
        arity = (@handler.respond_to?(:arity) ? @handler : @handler.method(:call)).arity
        status, headers, body = @handler.call(*(arity.negative? ? arguments : arguments.take(arity)))
        return [status, headers, read(body)] if status.to_i.between?(200, 999) && headers.respond_to?(:each)

        raise TypeError, "it must return a Rack response, such as [500, {}, [\"Sorry\"]]"
      rescue ScriptError, StandardError => e
        @log.exception(e, "lowlevel_error_handler")
        nil
      end

      def read(body)
        body.to_enum.map(&:to_s)
      ensure
        body.close if body.respond_to?(:close)
      end

      def plain_page(error, env, status)
        headers = { "content-type" => "text/plain; charset=utf-8", "x-content-type-options" => "nosniff" }
        backtrace = error.full_message(highlight: false) if env[SHOW_BACKTRACE]
        [status, headers, [backtrace || "#{::Rack::Utils::HTTP_STATUS_CODES[status]}\n"]]
      end
    end
  end
end
