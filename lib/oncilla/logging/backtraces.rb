# frozen_string_literal: true

module Oncilla
  # Logs what every thread of this process is doing.
  # @api private
  module Backtraces
    SIGNAL = Signal.list.key?("INFO") ? "INFO" : "PWR"

    def self.name_of(thread) = thread.name || (thread == Thread.main ? "main" : thread.object_id.to_s)

    def self.print(log)
      Thread.list.each { |thread| log.info("Thread #{name_of(thread)} of pid #{Process.pid}", thread.backtrace || []) }
    end
  end
end
