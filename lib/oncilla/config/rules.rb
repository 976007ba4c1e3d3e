# frozen_string_literal: true

require "shellwords"

require_relative "../base/features"
require_relative "../base/errors"

module Oncilla
  module Config
    # The checks that need the final settings, since a stronger layer can put right what a weaker one says.
    # @api private
    class Rules
      def initialize(settings)
        @settings = settings
      end

      def enforce
        check_threads
        check_workers
        check_poller
        check_metrics
        check_proxies
        Features.require_http2(settings.source(:http2)) if settings.http2
        check_restart_command
      end

      private

      attr_reader :settings

      def check_threads
        min = settings.min_threads
        max = settings.max_threads
        return if !max.is_a?(Integer) || min <= max

        max_source = settings.source(:max_threads)
        origin = ", from #{max_source}" unless max_source == settings.source(:min_threads)
        refuse(:min_threads, "minimum threads (#{min}) exceeds maximum (#{max}#{origin}). " \
                             "Use `threads #{max}, #{min}`, or -t #{max}:#{min}.")
      end

      def check_workers
        timeout = settings.worker_timeout
        interval = settings.worker_check_interval
        return if settings.workers.zero? || timeout > interval

        refuse(settings.default?(:worker_timeout) ? :worker_check_interval : :worker_timeout,
               "worker_timeout (#{timeout}s) must exceed worker_check_interval (#{interval}s), " \
               "or every worker would be killed. Raise the first, or lower the second.")
      end

      def check_poller
        return if settings.poller != :epoll || RUBY_PLATFORM.include?("linux")

        refuse(:poller, "epoll exists only on Linux. Use `poller :auto`.")
      end

      def check_metrics
        metrics = settings.metrics or return
        refuse(:metrics, "`metrics` speaks plain HTTP. Use tcp:// or unix://.") if metrics.to_s.start_with?("ssl:")
        return if metrics.is_a?(Bind::Tcp) && metrics.port.zero?
        return if settings.binds.none? { |bind| bind.to_s.sub("ssl:", "tcp:") == metrics.to_s }

        refuse(:metrics, "the application listens on #{metrics} too. Give `metrics` an address of its own.")
      end

      def check_proxies
        if settings.trusted_proxies.size > Types::Networks::MOST
          refuse(:trusted_proxies, "trusted_proxies has more than #{Types::Networks::MOST} ranges. Give wider ones.")
        end
        return unless settings.request_start_header && settings.default?(:trusted_proxies)

        refuse(:request_start_header, "with request_start_header, any client could claim to have waited. " \
                                      "Name the proxy in `trusted_proxies`.")
      end

      def check_restart_command
        settings.restart_command&.shellsplit
      rescue ArgumentError
        refuse(:restart_command, "#{settings.restart_command.inspect} cannot be split into words. Close each quote.")
      end

      def refuse(name, problem) = raise(ConfigError, "#{settings.source(name)}: #{problem}")
    end
  end
end
