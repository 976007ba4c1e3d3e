# frozen_string_literal: true

require "io/wait"

module Oncilla
  # Writes a log's entries to one stream, which may block for ever: a pipe that nobody reads, or a stuck logger.
  # A thread does each write and the caller waits for it, so entries are in order with the app's own output.
  # Once a write has taken too long, nobody waits until it is over, and entries are held or dropped.
  # @api private
  class AsyncLogWriter
    PATIENCE = 1

    # The limit is on the bytes held. The block words an entry about so many dropped ones.
    def initialize(stream, limit:, &report_loss)
      @stream = stream
      @limit = limit
      @report_loss = report_loss
      start_afresh
    end

    # Takes no lock, since a trap may call it.
    def write(entry)
      start_afresh unless @pid == Process.pid
      hold(entry)
      if stalled?
        start_writer unless @writer_coming
      else
        start_writer.then { |writer| @late = writer if held_up?(writer) }
      end
    rescue ThreadError
      @writer_coming = false
      deliver_held unless stalled? || full?
    end

    private

    # What a parent holds is for the parent to write.
    def start_afresh
      @lock = Mutex.new
      @held = []
      @held_bytes = @dropped = 0
      @late = nil
      @writer_coming = false
      @pid = Process.pid
    end

    def stalled? = @late&.alive?

    def hold(entry)
      size = entry.bytesize
      return @dropped += 1 if @held.any? && @held_bytes + size > @limit

      @held_bytes += size
      @held << entry
    end

    def start_writer
      @writer_coming = true
      Thread.new do
        Thread.current.name = "oncilla log write"
        @lock.synchronize do
          @writer_coming = false
          deliver_held
        end
      end
    end

    # An IO that has room is not the cause: the writer is waiting for the GVL or a processor.
    def held_up?(writer)
      (return true if !@stream.is_a?(IO) || full?) until writer.join(PATIENCE)
      false
    end

    def deliver_held
      while (entry = @held.shift)
        size = entry.bytesize
        @held_bytes -= size
        deliver(entry)
      end
      dropped = @dropped
      @dropped = 0
      deliver(@report_loss.call(dropped)) if dropped.positive?
    end

    def deliver(entry)
      unbuffered { @stream.write(entry) }
      @stream.flush if @stream.respond_to?(:flush)
    rescue StandardError
      nil # A closed pipe, full disk or broken logger must not stop the server, and there is nowhere left to report it.
    end

    # What Ruby has buffered and cannot write would fail or block each fork, and the exit.
    def unbuffered
      return yield if !@stream.is_a?(IO) || @stream.sync

      begin
        @stream.sync = true
        yield
      ensure
        @stream.sync = false
      end
    end

    def full? = @stream.is_a?(IO) && !@stream.closed? && !@stream.wait_writable(0)
  end
end
