# frozen_string_literal: true

require_relative "../base/files"
require_relative "options"

module Oncilla
  module Config
    # Notices that an app runs behind Thruster, and gives the config lines that take its place.
    # @api private
    class Thruster
      FILES = { "Gemfile" => /^\s*gem\s*\(?["']thruster["']/, "Dockerfile" => /^[^#\n]*\bthrust\b/,
                "Procfile" => /^[^#\n]*\bthrust\b/ }.freeze
      # Each has a setting that takes its value as it is.
      VALUES = { "CACHE_SIZE" => :response_cache, "MAX_CACHE_ITEM_SIZE" => :response_cache_item_limit,
                 "GZIP_COMPRESSION_ENABLED" => :compress, "GZIP_COMPRESSION_JITTER" => :compress_padding,
                 "X_SENDFILE_ENABLED" => :x_sendfile, "HTTP_IDLE_TIMEOUT" => :persistent_timeout,
                 "HTTP_READ_TIMEOUT" => :body_timeout, "HTTP_WRITE_TIMEOUT" => :write_timeout,
                 "MAX_REQUEST_BODY" => :http_content_length_limit }.freeze
      UNMATCHED = { "TLS_DOMAIN" => "Oncilla orders no certificates. Give `ssl_bind` the files of certbot.",
                    "BAD_GATEWAY_PAGE" => "No proxy is left to show it." }.freeze

      def initialize(settings, env)
        @settings = settings
        @env = env
      end

      def present?
        @env.keys.any?(/\ATHRUSTER_/n) || FILES.any? { |name, mention| mention.match?(Files.read_kernel(name)) }
      end

      # Without those that the settings have already.
      def lines
        wanted = { compress: true, response_cache: true, **given, **switches }
        settings = wanted.select { |name, _| @settings.default?(name) }.map { |name, value| "#{name} #{value}" }
        notes = UNMATCHED.filter_map { |name, remedy| "# #{name}: #{remedy}" if read(name) }
        notes.unshift("# Thruster listened on port #{port}: set PORT=#{port}.") if settings.any?
        settings + notes
      end

      private

      def read(name) = ["THRUSTER_#{name}", name].map { |each| @env[each].to_s.b.strip }.find { |text| !text.empty? }

      # Only a number or a boolean gets into a line, as Thruster ignores anything else.
      def value(name)
        text = read(name).to_s.delete(%("')).downcase
        Integer(text, 10, exception: false) || { "true" => true, "t" => true, "false" => false, "f" => false }[text]
      end

      def on?(name, usual) = value(name).then { |given| given.nil? ? usual : [true, 1].include?(given) }

      def port = value("HTTP_PORT") || 80

      # To Thruster, a limit of 0 is none.
      def given
        VALUES.filter_map do |name, setting|
          found = OPTIONS.fetch(setting).type.switch? ? (on?(name, true) unless value(name).nil?) : value(name)
          [setting, found] unless found.nil? || (found == 0 && name.match?(/BODY|TIMEOUT/)) # rubocop:disable Style/NumericPredicate
        end.to_h
      end

      def switches
        { compress_private: (false if on?("GZIP_COMPRESSION_DISABLE_ON_AUTH", false)),
          http2: (true if on?("H2C_ENABLED", false) || read("TLS_DOMAIN")),
          trusted_proxies: (":none" unless on?("FORWARD_HEADERS", read("TLS_DOMAIN").nil?)),
          access_log: ('"stdout", format: :json' if on?("LOG_REQUESTS", true)) }.compact
      end
    end
  end
end
