# frozen_string_literal: true

require_relative "clock"
require_relative "format"

module Oncilla
  # A line on a terminal that shows how far a command has come.
  # @api private
  class ProgressBar
    WIDTH = 16
    REDRAW_INTERVAL = 0.1

    # Yields a bar, and leaves the line clear.
    def self.show(stream)
      bar = new(stream)
      begin
        yield bar
      ensure
        bar.clear
      end
    end

    def initialize(stream)
      @stream = stream
      @started = Clock.now
      @drawn_at = -Float::INFINITY
    end

    def visible? = @stream.respond_to?(:tty?) && @stream.tty?

    # Without a share done, it shows the time that has passed.
    def draw(title, share)
      return if !visible? || Clock.now - @drawn_at < REDRAW_INTERVAL

      @drawn_at = Clock.now
      @stream.write("\r\e[K#{title} #{share ? gauge(share.clamp(0.0, 1.0)) : Format.duration(Clock.now - @started)}")
    end

    def clear = (@stream.write("\r\e[K") if @drawn_at.finite?)

    private

    def gauge(share) = "|#{("=" * (share * WIDTH).round).ljust(WIDTH)}| #{(share * 100).floor}%"
  end
end
