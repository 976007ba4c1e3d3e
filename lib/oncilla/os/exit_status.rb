# frozen_string_literal: true

module Oncilla
  # Says in words how a process ended.
  # @api private
  module ExitStatus
    # The status is nil if other code collected it first.
    def self.describe(status)
      return "ended" unless status

      signal = status.termsig
      signal ? "was killed by SIG#{Signal.signame(signal)}" : "exited with status #{status.exitstatus}"
    end
  end
end
