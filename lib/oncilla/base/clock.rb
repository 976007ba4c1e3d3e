# frozen_string_literal: true

module Oncilla
  # Seconds that only move forward. Tests pass their own object in its place.
  # @api private
  module Clock
    def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # Repeats the block until it gives something or the seconds are over, and returns what it gave last.
    def self.poll(every:, within: Float::INFINITY)
      deadline = now + within
      sleep every until (result = yield) || now >= deadline
      result
    end
  end
end
