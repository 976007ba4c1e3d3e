# frozen_string_literal: true

require_relative "../base/native"

module Oncilla
  # Looks for room under the limit on processes before a `fork` or `spawn`. Ruby repeats a refused one for ever,
  # and meanwhile the main thread would neither supervise nor stop.
  # @api private
  module ForkLimit
    # Fewer than any worker needs, but enough for the process and for the threads that Ruby restarts after a fork.
    ROOM = 4
    REMEDY = "Raise the limit on processes (`ulimit -u`, pids.max or TasksMax) or on memory"

    # The limit counts threads as processes. Ruby's own would not do: before 3.3, it reuses ones that have ended.
    def self.check
      raise Errno::EAGAIN, "no room for a process. #{REMEDY}" unless Native.room_for_threads?(ROOM)
    end
  end
end
