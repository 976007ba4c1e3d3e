# frozen_string_literal: true

require "io/wait"

module Oncilla
  # Carries events from traps and other threads to the thread that runs the server.
  # It is a pipe because a trap may not take a lock, and a Queue cannot time out on Ruby 3.1.
  # @api private
  class Inbox
    # The events that end a server.
    STOPS = %i[terminate interrupt stop halt].freeze

    def initialize
      @reader, @writer = IO.pipe
    end

    # Never blocks.
    def post(event)
      @writer.write_nonblock("#{event}\n", exception: false)
      nil
    rescue IOError, Errno::EPIPE
      nil # The server has stopped already.
    end

    # Returns the next event, or nil if none comes within so many seconds.
    def take(timeout: nil) = (@reader.readline(chomp: true).to_sym if @reader.wait_readable(timeout))

    def take_all = Enumerator.produce { take(timeout: 0) }.take_while(&:itself).compact

    # For IO.select.
    def to_io = @reader

    def close = [@writer, @reader].each(&:close)
  end
end
