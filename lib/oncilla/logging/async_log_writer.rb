# frozen_string_literal: true

require "io/wait"

require_relative "../base/clock"

module Oncilla
  # Writes a log's entries to one stream, which may block for ever: a pipe that nobody reads, or a stuck logger.
  # One thread writes and each caller waits for it, so entries are in order with the app's own output.
  # Once a write has taken too long, nobody waits until the thread has caught up, and entries are queued or dropped.
  # @api private
  class AsyncLogWriter
    BLOCKED_AFTER = 1
    QUEUE_HAS_TIMEOUT = RUBY_VERSION >= "3.2"

    # The limit is on the bytes queued. The block words an entry about so many dropped ones.
    def initialize(stream, limit:, &report_loss)
      @stream = stream
      @limit = limit
      @report_loss = report_loss
      reset
    end

    # Takes no lock, since a trap may call it.
    def write(entry)
      reset if @pid != Process.pid || @queue.closed?
      return @dropped += 1 unless room_for?(entry)

      @queued_bytes += entry.bytesize
      @queue << [entry, written = Queue.new]
      @overdue = written if blocked? || !written_in_time?(written)
    rescue ClosedQueueError
      retry
    rescue ThreadError # The system has no thread to spare, or Ruby is exiting.
      deliver_next(@queue) until @queue.empty? || full?
    end

    # Lets the thread end once it has caught up. Another write starts another.
    def close = @queue.close

    private

    # What a parent has queued is for the parent to write.
    def reset
      @queue = Queue.new
      @running = Mutex.new
      @queued_bytes = @dropped = 0
      @overdue = nil
      @pid = Process.pid
    end

    def room_for?(entry) = @queue.empty? || @queued_bytes + entry.bytesize <= @limit

    def blocked? = @overdue&.closed? == false && @running.locked?

    # An IO that has room is not the cause of a delay: the thread is waiting for the GVL or a processor.
    def written_in_time?(written)
      deadline = Clock.now + BLOCKED_AFTER
      until written.closed?
        return false if Clock.now > deadline && (!@stream.is_a?(IO) || full?)

        start_thread
        QUEUE_HAS_TIMEOUT ? written.pop(timeout: 0.1) : sleep(0.0005)
      end
      true
    end

    # Ruby frees the lock of a thread that has ended, however it ended.
    def start_thread
      Thread.new(@queue, @running) { |queue, running| run(queue) if running.try_lock } unless @running.locked?
    end

    # The first to log may be a request, whose priority, fiber storage and interrupt mask a new thread inherits.
    def run(queue)
      Thread.current.name = "oncilla log writer"
      Thread.current.priority = 0
      Fiber.current.storage&.each_key { |key| Fiber[key] = nil } if Fiber.respond_to?(:[]=) # steep:ignore
      Thread.handle_interrupt(Object => :immediate) { deliver_next(queue) until queue.closed? && queue.empty? }
    end

    def deliver_next(queue)
      # @type var written: untyped
      entry, written = queue.pop || return
      @queued_bytes -= entry.bytesize
      deliver(entry)
      return unless queue.empty? && (dropped = @dropped).positive?

      @dropped -= dropped
      deliver(@report_loss.call(dropped))
    ensure
      written&.close
    end

    # What Ruby has buffered and cannot write would fail or block each fork, and the exit.
    def deliver(entry)
      # @type var buffered: bool?
      buffered = @stream.is_a?(IO) && !@stream.sync
      @stream.sync = true if buffered
      @stream.write(entry)
      @stream.flush if @stream.respond_to?(:flush)
    rescue StandardError
      nil # A closed pipe, full disk or broken logger must not stop the server, and there is nowhere left to report it.
    ensure
      @stream.sync = false if buffered && !@stream.closed?
    end

    def full? = @stream.is_a?(IO) && !@stream.closed? && !@stream.wait_writable(0)
  end
end
