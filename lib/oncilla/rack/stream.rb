# frozen_string_literal: true

require_relative "input"

module Oncilla
  module Rack
    # What a callable body is called with. Any thread may use it, also after the call has returned.
    # The response ends when the writing side is closed.
    # @api private
    class Stream
      def initialize(exchange, input)
        @exchange = exchange
        @input = input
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

      def closed? = !@readable && !@writable

      # Ends the response so that the client can tell that it is incomplete.
      def abort
        @writable = false
        @exchange.abort
      end
    end
  end
end
