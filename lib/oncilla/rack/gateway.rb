# frozen_string_literal: true

require "rack"

require_relative "../config/puma/options"
require_relative "../edge/delivery"
require_relative "callables"
require_relative "client_socket"
require_relative "env_settings"
require_relative "error_pages"
require_relative "hijack"
require_relative "live_thread"
require_relative "request_cycle"
require_relative "stream_watcher"

Oncilla::Rack.autoload :PeerCertificate, "#{__dir__}/peer_certificate"

module Oncilla
  module Rack
    # Serves the core's exchanges with a Rack app. All app threads of a server share one.
    # @api private
    class Gateway
      # Before 3.1, Rack expects the request's version in HTTP_VERSION too.
      LEGACY_VERSION = Gem::Version.new(::Rack.release) < Gem::Version.new("3.1")
      private_constant :LEGACY_VERSION

      attr_reader :watcher, :hijacked_sockets, :delivery

      # The block is called when a request says that it is bound by I/O.
      def initialize(app, settings:, log:, &on_io_bound)
        @app = only_methods(settings.supported_http_methods, EnvSettings.wrap(app, settings))
        @log = log
        @delivery = Edge::Delivery.for(settings, log:)
        @address_key = settings.remote_address.then { _1.env_key if _1.is_a?(Config::Types::RemoteAddress::Header) }
        @early_hints = settings.early_hints
        @error_pages = ErrorPages.new(settings, log:)
        @watcher = StreamWatcher.new(log:)
        @hijacked_sockets = @watcher.hijacked_sockets
        @env_template = Native::Exchange.env_template(shared_env(settings, on_io_bound))
        LiveThread.install
      end

      def serve(exchange)
        env = env_for(exchange)
        RequestCycle.new(self, exchange, env).run(@app)
        route_of(env)&.then { |route| Native::AppThread.name_route(route) }
      end

      # Answers each further request with 503, and does not call the app.
      def refuse_requests(error)
        @app = ->(env) { lowlevel_error(error, env, 503) }
      end

      # The query stays out of the log, since it often holds secrets.
      def report(error, env) = @log.exception(error, "#{env["REQUEST_METHOD"]} #{env["REQUEST_PATH"]}")

      # The response to an error that the app did not handle. Error trackers wrap this method, so each one passes here.
      def lowlevel_error(error, env, status = 500) = @error_pages.call(error, env, status)

      private

      def only_methods(verbs, app)
        return app unless verbs.is_a?(Array)

        lambda do |env|
          verb = env["REQUEST_METHOD"]
          next app.call(env) if verbs.include?(verb)

          lowlevel_error(UnsupportedMethod.new("#{verb} is not among supported_http_methods"), env, 501)
        end
      end

      def shared_env(settings, on_io_bound)
        {
          "rack.version" => [1, 6].freeze,
          "rack.errors" => $stderr,
          "rack.multithread" => settings.max_threads != 1,
          "rack.multiprocess" => settings.workers.positive?,
          "rack.run_once" => false,
          "rack.hijack?" => true,
          "rack.input" => Input::EMPTY,
          "puma.mark_as_io_bound" => on_io_bound,
          "puma.config" => Config::PumaConfig.new { settings }
        }
      end

      def env_for(exchange)
        env = exchange.env(@env_template, LEGACY_VERSION)
        body = exchange.take_body
        env["rack.input"] = Input.open(body, exchange) if body
        env.delete(@address_key) if @address_key && exchange.distrusted?
        @error_pages.prepare(env)
        env["puma.socket"] = ClientSocket.new(exchange)
        env["puma.connection_closed?"] = ConnectionClosed.new(exchange)
        offer_hijack(exchange, env)
        exchange.peer_certificate&.then { |der| env["puma.peercert"] = PeerCertificate.parse(der) }
        env["oncilla.time_out_after"] = TimeLimit.new(exchange)
        env["rack.early_hints"] = exchange.method(:hint) if @early_hints
        env
      end

      # Rack confines a full hijack to HTTP/1, and Rack 2 has no word for offering only a partial one.
      def offer_hijack(exchange, env)
        return env["rack.hijack"] = Hijack.new(exchange, env, @hijacked_sockets) unless exchange.http2?

        env["rack.hijack?"] = false if ::Rack.release.start_with?("2.")
      end

      # What a framework calls the code that answered. Without one, logs and `oncilla top` go by the path.
      def route_of(env)
        controller = env["action_controller.instance"]
        return env["sinatra.route"]&.then { |route| route.to_s.split(" ", 2).last } unless controller

        "#{controller.controller_path}##{controller.action_name}" if controller.respond_to?(:controller_path)
      end
    end
  end
end
