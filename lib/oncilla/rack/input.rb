# frozen_string_literal: true

require "stringio"

require_relative "adoption"

module Oncilla
  module Rack
    # `rack.input`: binary and rewindable, whatever the size of the body.
    # @api private
    module Input
      # The body is what the exchange's `take_body` gave.
      def self.open(body, exchange)
        body.is_a?(String) ? StringIO.new(body) : Adoption.guard { File.for_fd(exchange.take_body_file, "rb") }
      end

      # Only a file holds anything that the collector would free too late. An app may read any other at leisure.
      def self.release(input) = (input.close if input.is_a?(File))

      # The input of every request without a body. It has no state, so they can share it.
      class Empty
        def read(length = nil, buffer = nil)
          raise ArgumentError, "negative length #{length} given" if length&.negative?

          bytes = buffer ? buffer.clear : String.new
          bytes unless length&.positive?
        end

        def gets(*) = nil

        def each = block_given? ? self : enum_for(:each)

        def rewind = 0

        def seek(_offset, _whence = IO::SEEK_SET) = 0

        def pos = 0
        alias tell pos

        def flush = self

        def size = 0

        def eof? = true

        def binmode = self

        def binmode? = true

        def external_encoding = Encoding::BINARY

        def set_encoding(*) = self

        def close = nil

        def closed? = false

        # Some middleware takes the input for a StringIO.
        def string = String.new
      end

      EMPTY = Empty.new.freeze
    end
  end
end
