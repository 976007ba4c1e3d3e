# frozen_string_literal: true

require "socket"

module Bench
  module RealApp
    # A kept-alive HTTP/1.1 connection to a loopback port, which reads without blocking.
    class Connection
      Response = Struct.new(:status, :body)
      BROKEN = Response.new(0, "").freeze

      def initialize(port)
        @port = port
      end

      def to_io = @socket

      def get(path, cookie)
        close if @socket&.wait_readable(0) # The server has closed it.
        @socket ||= TCPSocket.new("127.0.0.1", @port)
        @buffer = String.new
        @socket.write("GET #{path} HTTP/1.1\r\nHost: localhost\r\n#{"Cookie: #{cookie}\r\n" if cookie}\r\n")
      end

      # Returns the response, or nil while some of it is still to come.
      def read
        bytes = @socket.read_nonblock(1 << 18, @scratch ||= String.new, exception: false)
        return if bytes == :wait_readable
        return broken unless bytes

        parse(@buffer << bytes)
      rescue SystemCallError
        broken
      end

      def close
        @socket&.close
        @socket = nil
      end

      private

      def broken = BROKEN.tap { close }

      def parse(bytes)
        head, blank_line, rest = bytes.partition("\r\n\r\n")
        body = !blank_line.empty? && whole_body(head, rest) or return

        close if head.match?(/^connection: close/i)
        Response.new(head[9, 3].to_i, body)
      end

      def whole_body(head, rest)
        return (unchunk(rest) if rest.end_with?("0\r\n\r\n")) if head.match?(/^transfer-encoding: chunked/i)

        rest if rest.bytesize >= head[/^content-length: (\d+)/i, 1].to_i
      end

      def unchunk(bytes)
        body = String.new
        offset = 0
        while (line_end = bytes.index("\r\n", offset))
          size = bytes[offset...line_end].hex
          return body if size.zero?

          body << bytes[line_end + 2, size]
          offset = line_end + size + 4
        end
      end
    end
  end
end
