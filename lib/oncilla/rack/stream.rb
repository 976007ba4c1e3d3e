# frozen_string_literal: true

require_relative "input"

module Oncilla
  module Rack
    # What a callable body is called with. Any thread may use it, also after the call has returned.
    # The response ends when the writing side is closed.
    # @api private
    class Stream
      def initialize(exchange, input, watcher)
        @exchange = exchange
        @input = input
        @watcher = watcher
        @readable = @writable = true
        @request_done = false
        @lock = Mutex.new
      end

      def read(length = nil, buffer = nil)
        @readable ? @input.read(length, buffer) : raise(IOError, "not opened for reading")
      end

      def write(*objects)
        @lock.synchronize do
          raise IOError, "not opened for writing" unless @writable

          objects.sum { |object| object.to_s.tap { |text| @exchange.write(text) }.bytesize }
        end
      end

      # Writes all of it, or nothing if the client is too far behind or another thread is writing.
      def write_nonblock(object, exception: true)
        text = object.to_s
        return text.bytesize if write_if_room(text)

        exception ? raise(IO::EAGAINWaitWritable, "the client is behind") : :wait_writable
      end

      # Calls the block once, on a thread of the server's, when the client has gone or the stream has been closed.
      def on_close(&block) = tap { @watcher.watch(self, block) }

      def <<(object) = tap { write(object) }

      # Puma passes a socket, so code written for it uses these too.
      def print(*objects) = write(*objects).then { nil }

      def puts(*objects) = print(StringIO.new.tap { |lines| lines.puts(*objects) }.string)

      # Every write has been sent on already.
      def flush = self

      def close_read
        @readable = false
        Input.release(@input) if @request_done
      end

      # The request's callbacks have run. Whichever is done with the input last lets go of it.
      def release_input
        @request_done = true
        close_read unless @readable
      end

      def close_write
        @lock.synchronize do
          @exchange.finish if @writable
        ensure
          @writable = false
        end
      rescue ClientDisconnected
        nil # Nobody is left to tell that the response has ended.
      end

      def close
        close_read
        close_write
      end

      def closed? = @writable ? @exchange.gone? : !@readable

      def ended? = !@writable || @exchange.gone?

      # Ends the response so that the client can tell that it is incomplete.
      def abort
        @writable = false
        @exchange.abort
      end

      private

      def write_if_room(text)
        return false if @lock.locked?

        @lock.synchronize { @writable ? @exchange.write_if_room(text) : raise(IOError, "not opened for writing") }
      end
    end
  end
end
