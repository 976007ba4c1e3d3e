# frozen_string_literal: true

require_relative "../config/listing"
require_relative "../config/scheduling"
require_relative "../version"

module Oncilla
  class Launcher
    # The lines that say what is running. Scripts wait for "Listening on", so it is printed only once that is true.
    # @api private
    class Banner
      def initialize(settings, urls, ceiling:, metrics_urls: [], control_url: nil)
        @settings = settings
        @urls = urls
        @metrics_urls = metrics_urls
        @control_url = control_url
        @pools = ceiling.pools
        @ceiling = ceiling
      end

      def print(log)
        @ceiling.warning&.then { |warning| log.warn(warning) }
        Config::Listing.new(@settings).given.each { |line| log.info(line) } if @settings.debug
        lines.each { |line| log.info(line) }
      end

      private

      def lines
        [
          "Oncilla #{VERSION} on Ruby #{RUBY_VERSION}#{" with YJIT" if yjit?}, pid #{Process.pid}",
          "* Environment: #{@settings.environment}",
          ("* Workers: #{@settings.workers}#{", preloaded" if @settings.preload?}" if @settings.cluster?),
          "* Threads: #{threads}",
          "* Scheduling: #{Config::Scheduling.new(@settings)}",
          ("* Database connections: #{connections}" unless @pools.empty?),
          ("* Config: #{@settings.files.join(", ")}" if @settings.files.any?),
          ("* Control app on #{@control_url}" if @control_url),
          *@metrics_urls.map { |url| "* Metrics on #{url}" },
          *@urls.map { |url| "* Listening on #{url}" }
        ].compact
      end

      def threads = "#{[@settings.min_threads, @ceiling.threads].uniq.join(" to ")} (#{@ceiling.origin})"

      # The app's own threads draw on the pools too, so the pools are the bound and the ceiling is not.
      def connections
        return "no limit, since a pool has none" if @pools.include?(nil)

        each = @pools.compact.sum
        @settings.workers > 1 ? "at most #{each * @settings.workers} (#{each} in each worker)" : "at most #{each}"
      end

      def yjit? = defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?
    end
  end
end
