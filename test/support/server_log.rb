# frozen_string_literal: true

require "io/wait"

require_relative "deadline"

# Collects a process's standard output and error as they are written, and lets tests wait for what they expect.
class ServerLog
  PIPE_SIZE = 64 * 1024

  def initialize(**pipes)
    @lock = Mutex.new
    @changed = ConditionVariable.new
    @texts = { stdout: +"", stderr: +"", both: +"" }
    @unfinished = Hash.new { |lines, name| lines[name] = "".b }
    @pipes = pipes.dup
    @readers = pipes.map { |name, io| Thread.new { follow(name, io) } }
  end

  # Every line written so far, so that a test need not wait for one that came before a response. The stream is
  # :stdout, :stderr or :both.
  def text(stream = :both)
    @lock.synchronize do
      @pipes.dup.each_key { collect(_1) }
      @texts.fetch(stream).dup
    end
  end

  # Yields the text whenever it grows. Returns the block's first truthy value, or nil once there can be none.
  def await(deadline)
    @lock.synchronize do
      loop do
        result = yield @texts.fetch(:both)
        return result if result
        return if @pipes.empty? || deadline.passed?

        @changed.wait(@lock, deadline.remaining)
      end
    end
  end

  # Waits until every process that could write has closed its end.
  def await_end(deadline) = @readers.all? { |reader| reader.join(deadline.remaining) }

  private

  def follow(name, io)
    @lock.synchronize { collect(name) } while @pipes.key?(name) && io.wait_readable
  ensure
    io.close
  end

  def collect(name)
    bytes = @pipes[name]&.read_nonblock(PIPE_SIZE, exception: false)
    return if bytes == :wait_readable

    @pipes.delete(name) unless bytes
    unfinished = @unfinished[name] << bytes.to_s
    whole = bytes ? (unfinished.rindex("\n") || -1) + 1 : unfinished.size
    lines = unfinished.slice!(0, whole).force_encoding(Encoding::UTF_8).scrub
    @texts.values_at(name, :both).each { _1 << lines }
    @changed.broadcast
  end
end
