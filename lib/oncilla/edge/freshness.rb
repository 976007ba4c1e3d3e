# frozen_string_literal: true

require "time"

module Oncilla
  module Edge
    # Whether any client may have a response, and for how long (RFC 9111 sections 3 and 4.2). It is stricter than the
    # RFC: the response must say `public`, give its lifetime, and set no cookie.
    # @api private
    class Freshness
      STATUSES = [200, 203, 204, 300, 301, 302, 307, 308].freeze
      FORBIDDING = %w[no-store no-cache].freeze
      # Each asks something of a proxy, or is not the server's to frame.
      UNREPLAYABLE = %w[x-sendfile x-lighttpd-send-file x-accel-redirect surrogate-control cdn-cache-control
                        transfer-encoding content-range clear-site-data].freeze

      def initialize(response)
        @response = response
        @directives = response.directives
      end

      def storable?
        @response.public? && STATUSES.include?(@response.status) && !@directives.keys.intersect?(FORBIDDING) &&
          !@response.headers.keys.intersect?(UNREPLAYABLE) && !@response.vary.include?("*") && lifetime > age
      end

      # In seconds. What cannot be read counts as stale.
      def lifetime
        values = @directives["s-maxage"] || @directives["max-age"]
        values ? values.map { |value| seconds(value) || 0 }.min.to_i : until_expiry
      end

      def age
        stated = @response["age"]&.then { |value| seconds(value) || Float::INFINITY } || 0
        [stated, date("date")&.then { |time| Time.now.to_i - time.to_i } || 0].max
      end

      private

      def seconds(text) = text&.slice(/\A\d+\z/)&.to_i

      def until_expiry = date("expires").to_i - (date("date") || Time.now).to_i

      def date(name)
        @response[name]&.then { |text| Time.httpdate(text) }
      rescue ArgumentError
        nil
      end
    end
  end
end
