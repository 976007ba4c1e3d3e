# frozen_string_literal: true

module Oncilla
  module Top
    # Turns the scoreboard's running totals into figures of the last few seconds.
    # @api private
    class Rates
      WINDOW = 5
      GVL_STATES = %i[run idle stall].freeze

      def initialize
        @history = []
      end

      # Takes the totals of each slot at this time. They outlive their worker, so only a new server id resets them.
      def record(server_id, time, totals)
        @history.select! { |former, _, _| former == server_id }
        @history.shift while @history.size > 1 && @history.fetch(1)[1] <= time - WINDOW
        @history << [server_id, time, totals]
      end

      def requests_per_second(slot)
        seconds, growth = growth(slot)
        growth.fetch(:requests).fdiv(seconds).round(1) if seconds&.positive? && growth
      end

      # Each state's share of the time of the requests that have ended.
      def gvl_split(slot)
        times = growth(slot)&.last&.slice(*GVL_STATES) or return
        sum = times.values.sum
        times.transform_values { |time| time.fdiv(sum).round(3) } if sum.positive?
      end

      private

      def growth(slot)
        _, now, latest = @history.fetch(-1)
        _, since, earliest = @history.find { |_, _, totals| totals.key?(slot) }
        return unless since && earliest

        [now - since, latest.fetch(slot).to_h { |name, total| [name, total - earliest.fetch(slot).fetch(name)] }]
      end
    end
  end
end
