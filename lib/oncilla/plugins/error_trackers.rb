# frozen_string_literal: true

require_relative "../rack/gateway"

module Oncilla
  class Plugins
    # Error trackers wrap Puma::Server#lowlevel_error. This sends the errors that escape the application through it.
    # @api private
    module ErrorTrackers
      # Prepended to the gateway.
      module GatewayPatch
        def lowlevel_error(error, env, status = 500)
          response = nil
          ErrorTrackers.pass(error, env, status) { |raised, request, code| response = super(raised, request, code) }
        rescue ScriptError, StandardError => e
          report(e, env)
          response || super
        end
      end

      class << self
        def install
          Rack::Gateway.prepend(GatewayPatch)
          catch_up_with_sentry if defined?(::Sentry::VERSION) && !defined?(::Sentry::Puma)
        end

        # The real class and ours both ask nothing of a server but the handler in its options.
        def pass(error, env, status, &handler)
          return yield(error, env, status) if ::Puma.autoload?(:Server) # Nobody has touched it.

          server = ::Puma::Server.allocate
          server.instance_variable_set(:@options, { lowlevel_error_handler: handler })
          server.lowlevel_error(error, env, status)
        end

        private

        # Sentry looks for Puma once, as it loads. Under `rails server` that is too soon if its Gemfile line is first.
        def catch_up_with_sentry
          path = $LOADED_FEATURES.find { |feature| feature.end_with?("/sentry/puma.rb") } or return
          load path
          return unless ::Sentry.initialized? && ::Sentry.configuration.enabled_patches.include?(:puma)

          ::Puma::Server.prepend(::Sentry::Puma::Server)
        end
      end
    end
  end
end
