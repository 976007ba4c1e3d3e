# frozen_string_literal: true

module Oncilla
  module Edge
    # Sends the file that a response names in X-Sendfile, which the app has left for a proxy to do.
    # @api private
    class Sendfile
      HEADERS = %w[x-sendfile x-lighttpd-send-file].freeze
      SPELLINGS = [*HEADERS, "X-Sendfile", "X-Lighttpd-Send-File"].freeze

      # Whether the app's own middleware sets such a header. Otherwise one may have come from a server behind the app.
      def self.configured?
        return false if !::Rack.const_defined?(:Sendfile) || ::Rack.autoload?(:Sendfile)

        ObjectSpace.each_object(::Rack::Sendfile).any? do |middleware|
          HEADERS.include?(middleware.instance_variable_get(:@variation).to_s.downcase)
        end
      end

      def self.named_in?(headers) = headers.is_a?(Hash) && SPELLINGS.any? { |name| headers.key?(name) }

      def initialize(log:)
        @log = log
      end

      # A proxy that offers to send it gets the header, and so does one that may have a file that is not here.
      def apply(response, exchange)
        name = HEADERS.find { |each| response.headers.key?(each) } or return
        return if exchange.request_field("x-sendfile-type")&.casecmp?(name)

        path = response[name].to_s
        found = !path.include?("\0") && response.open_file(path, empty: true)
        return if !found && exchange.request_field("x-forwarded-for")

        response.headers.delete(name)
        not_found(response, path) unless found
      end

      private

      def not_found(response, path)
        @log.warn("X-Sendfile names #{path}, which is no file that can be read")
        response.status = 404
        response.headers.replace("content-type" => "text/plain")
        response.body = ["Not Found\n"]
      end
    end
  end
end
