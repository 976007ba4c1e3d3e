# frozen_string_literal: true

require_relative "../config/listing"
require_relative "../config/scheduling"
require_relative "../version"

module Oncilla
  class Launcher
    # The lines that say what is running. Scripts wait for "Listening on", so it is printed only once that is true.
    # @api private
    class Banner
      def initialize(settings, urls, metrics:, control:)
        @settings = settings
        @urls = urls
        @metrics_urls = metrics
        @control_url = control
      end

      def print(log, ceiling)
        ceiling.warning&.then { |warning| log.warn(warning) }
        Config::Listing.new(@settings).given.each { |line| log.info(line) } if @settings.debug
        lines(ceiling).each { |line| log.info(line) }
      end

      private

      def lines(ceiling)
        [
          "Oncilla #{VERSION} on Ruby #{RUBY_VERSION}#{" with YJIT" if yjit?}, pid #{Process.pid}",
          "* Environment: #{@settings.environment}",
          ("* Workers: #{@settings.workers}#{", preloaded" if @settings.preload?}" if @settings.cluster?),
          "* Threads: #{[@settings.min_threads, ceiling.threads].uniq.join(" to ")} (#{ceiling.origin})",
          "* Scheduling: #{Config::Scheduling.new(@settings)}",
          ("* Database connections: #{connections(ceiling.pools)}" unless ceiling.pools.empty?),
          ("* Config: #{@settings.files.join(", ")}" if @settings.files.any?),
          ("* Control app on #{@control_url}" if @control_url),
          *@metrics_urls.map { |url| "* Metrics on #{url}" },
          *@urls.map { |url| "* Listening on #{url}" }
        ].compact
      end

      # The app's own threads draw on the pools too, so the pools are the bound and the ceiling is not.
      def connections(pools)
        return "no limit, since a pool has none" if pools.include?(nil)

        each = pools.compact.sum
        @settings.workers > 1 ? "at most #{each * @settings.workers} (#{each} in each worker)" : "at most #{each}"
      end

      def yjit? = defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?
    end
  end
end
