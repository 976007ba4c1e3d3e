# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/errors"
require_relative "private_server"

module Oncilla
  module Worker
    # Asks an app for its health paths before it takes traffic from the workers that serve.
    # @api private
    class HealthCheck
      # Of what is left of a boot's time.
      SHARE = 0.8

      # If every request hangs, here and in those workers, the boot that `began` must still end in time.
      def initialize(settings, shared_state:, log:, began:)
        @settings = settings
        @shared_state = shared_state
        @log = log
        left = [began + settings.worker_boot_timeout - Clock.now, 0.0].max
        requests = 2 * [settings.health_checks.size, 1].max
        @timeout = [settings.health_check_timeout, (SHARE * left / requests).round(2)].min
      end

      # Raises BootError if the app fails a path that those workers pass. If both fail, a deploy may be the remedy.
      def run(app)
        return if @settings.health_checks.empty? || !@shared_state.serving?

        failures(app).each do |path, failure|
          unless failure_of(LocalClient.new(@shared_state), path)
            raise BootError, "the health check fails: GET #{path} #{failure}, and the workers that serve pass it."
          end

          @log.warn("GET #{path} #{failure}. The workers that serve fail it too, so this one may take over.")
        end
      end

      private

      def failures(app)
        PrivateServer.open(app, settings: @settings, log: @log, deadline: Clock.now + @timeout) do |client|
          @settings.health_checks.to_h { |path| [path, failure_of(client, path)] }.compact
        end
      end

      def failure_of(client, path)
        case (status = client.get(path, timeout: @timeout))
        when nil then "had no answer within #{@timeout}s (#{limiting_setting})"
        when 0 then "broke off"
        when 500.. then "gave #{status}"
        end
      end

      def limiting_setting = @timeout < @settings.health_check_timeout ? :worker_boot_timeout : :health_check_timeout
    end
  end
end
