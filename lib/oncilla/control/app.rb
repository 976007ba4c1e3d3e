# frozen_string_literal: true

require "rack/utils"

require_relative "../logging/backtraces"

module Oncilla
  module Control
    # The Rack app behind `activate_control_app`. The last segment of a path names the action.
    # @api private
    class App
      EVENTS = { "stop" => :stop, "halt" => :halt, "restart" => :restart, "phased-restart" => :phased_restart }.freeze
      DATA = %w[stats gc-stats].freeze
      # Spaced as Puma's, for scripts that compare it as text.
      DONE = '{ "status": "ok" }'

      def initialize(access, inbox:, stats:, shared_state:, settings:)
        @access = access
        @inbox = inbox
        @stats = stats
        @shared_state = shared_state
        @settings = settings
      end

      def call(env)
        action = env["PATH_INFO"].b.split("/").last.to_s
        return text(403, "Invalid auth token") unless authorized?(action, env["QUERY_STRING"])
        return text(404, "Only stats and gc-stats are available") if @access.data_only? && !DATA.include?(action)

        perform(action)
      end

      private

      def perform(action)
        case action
        when *EVENTS.keys then post(EVENTS.fetch(action))
        when "reload-worker-directory" then @settings.cluster? ? post(:enter_directory) : unavailable(action)
        when "refork" then @settings.refork_thresholds ? post(:refork) : unavailable(action)
        when "gc" then collect_garbage
        else read_out(action)
        end
      end

      def read_out(action)
        case action
        when "restart-status" then json(200, @shared_state.restart_json)
        when "stats" then json(200, generate(@stats.to_h))
        when "gc-stats" then json(200, generate(GC.stat))
        when "thread-backtraces" then json(200, generate(backtraces))
        else text(404, "Unsupported action")
        end
      end

      def authorized?(action, query)
        token = @access.token or return true
        data_token = @access.data_token if DATA.include?(action)
        data_token == false || [token, data_token].any? { |accepted| accepted && offered?(accepted, query) }
      end

      # pumactl sends the token as it is, and other clients escape it.
      def offered?(token, query)
        offers = query.to_s.b.split("&").filter_map { |pair| pair[/\Atoken=(.*)/m, 1] }
        offers.flat_map { |offer| [offer, ::Rack::Utils.unescape_path(offer)] }
              .any? { |offer| ::Rack::Utils.secure_compare(token.b, offer.b) }
      end

      def post(event)
        @inbox.post(event)
        json(200, DONE)
      end

      def collect_garbage
        GC.start
        json(200, DONE)
      end

      def backtraces
        Thread.list.map do |thread|
          { name: utf8(Backtraces.name_of(thread)), backtrace: thread.backtrace.to_a.map { |frame| utf8(frame) } }
        end
      end

      def utf8(bytes) = String.new(bytes, encoding: Encoding::UTF_8).scrub

      def unavailable(action) = json(404, generate({ error: "#{action.tr("-", "_")} not available" }))

      # The gem is loaded this late so that the app's bundle can choose its version.
      def generate(value)
        require "json"
        JSON.generate(value)
      end

      def json(status, body) = [status, { "content-type" => "application/json", "cache-control" => "no-store" }, [body]]

      def text(status, body) = [status, { "content-type" => "text/plain" }, [body]]
    end
  end
end
