# frozen_string_literal: true

require_relative "../base/clock"

module Oncilla
  module Bench
    # How far a benchmark has come, and the time left: a bar on a terminal, and a line for each boot elsewhere.
    # @api private
    class Progress
      TITLE_WIDTH = 40

      # `total` is the seconds of load that are planned.
      def initialize(bar, stream, total)
        @bar = bar
        @stream = stream
        @total = total
        @done = 0
        @started = Clock.now
      end

      def announce(title)
        @title = title
        @bar.visible? ? partly(0.0) : @stream.write("#{title} (#{left(@done.to_f)})\n")
      end

      def partly(seconds)
        done = @done + seconds
        @bar.draw("#{@title.to_s.ljust(TITLE_WIDTH)[0, TITLE_WIDTH]} #{left(done)}", done / @total)
      end

      def done(seconds) = @done += seconds

      private

      # Boots take time that is not planned. One boot is little evidence, so the plan weighs in as a tenth done.
      def left(done)
        prior = @total / 10.0
        seconds = ((@total - done) * (Clock.now - @started + prior) / (done + prior)).ceil
        format("%d:%02d left", seconds / 60, seconds % 60)
      end
    end
  end
end
