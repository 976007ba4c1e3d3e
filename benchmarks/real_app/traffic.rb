# frozen_string_literal: true

require_relative "../support/traffic_mix"

module Bench
  module RealApp
    # Makes seeded lists of requests from the forum's pages. A list is made of whole mixes, so all cost about the same.
    class Traffic
      Request = Struct.new(:page_class, :path, :cookie, :status, :text, :html, keyword_init: true) do
        def answered_by?(actual_status, body)
          actual_status == status && body.include?(text) && (!html || body.end_with?("</html>", "</html>\n"))
        end
      end

      # The whole mix, or with a kind, its first request over and over.
      def self.of(pages, kind)
        return new(pages) unless kind

        page = pages.fetch(kind)
        new(kind => page.merge(weight: 1, requests: page.fetch(:requests).first(1)))
      end

      # `pages` is what Forum#pages returns.
      def initialize(pages)
        @weights = pages.transform_values { |page| page.fetch(:weight) }
        @requests = pages.transform_values do |page|
          page.fetch(:requests).map { |request| Request.new(page_class: page.fetch(:page_class), **request) }
        end
      end

      # Pairs of a time in seconds and a request.
      def poisson(rate:, seconds:, seed:)
        # Half a request less keeps a rounding error from adding a mix.
        fill(TrafficMix.new(@weights, seed:).poisson(rate:, seconds: (whole(rate * seconds) - 0.5) / rate), seed)
      end

      # The same, all due at once.
      def flood(count, seed:) = fill(TrafficMix.new(@weights, seed:).flood(whole(count)), seed)

      private

      def whole(count) = @weights.values.sum.then { |mix| [count.fdiv(mix).round, 1].max * mix }

      def fill(schedule, seed)
        random = Random.new(seed)
        schedule.map { |due, kind| [due, @requests.fetch(kind).sample(random:)] }
      end
    end
  end
end
