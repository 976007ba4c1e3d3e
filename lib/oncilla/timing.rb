# frozen_string_literal: true

# Lets an application ask where the time of its current request has gone.
module Oncilla
  # Seconds that a request has spent:
  #
  # queue:: received, but not yet started
  # run::   holding the GVL
  # idle::  not wanting the GVL: on I/O, asleep, or waiting for a lock
  # stall:: waiting for the GVL, which includes time stepped aside
  # cpu::   on a processor, with or without the GVL
  # gc::    collecting garbage, on any thread of the process
  #
  # Ruby 3.1 cannot tell run, idle and stall apart, so there they are nil.
  Timing = Struct.new(:queue, :run, :idle, :stall, :cpu, :gc)

  # The Timing so far of the request that this thread is serving, or nil if there is none.
  def self.timing
    # Only a process that serves loads the core.
    Native::AppThread.timing&.then { |figures| Timing.new(*figures).freeze } if const_defined?(:Native, false)
  end
end
