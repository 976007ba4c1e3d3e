# frozen_string_literal: true

require_relative "../edge/bodies"
require_relative "../edge/response"

module Oncilla
  module Rack
    # Sends a body that is a file, or that names one with `to_path`, without reading it in Ruby.
    # @api private
    module FileBody
      class << self
        # Returns the file, or nil if the body is none or has to be read with `each`.
        def respond(exchange, status, headers, body)
          return respond_with_part(exchange, status, headers, body) if body.is_a?(Edge::Response::FilePart)
          return respond_with_range(exchange, status, headers, body) unless body.respond_to?(:to_path)

          declared = Edge::Bodies.declared_length(headers)
          return respond_from_position(exchange, status, headers, body, declared) if body.is_a?(File) && !body.closed?

          opening(body.to_path) { |file| respond_whole(exchange, status, headers, file, declared) }
        end

        private

        def opening(path, &) = (File.open(path, "rb", &) if path && sendable?(path) && File.readable?(path))

        def respond_with_part(exchange, status, headers, part)
          part.file.tap { |file| exchange.respond_with_file(status, headers, file.fileno, part.offset, part.bytesize) }
        end

        def respond_with_range(exchange, status, headers, body)
          path, range = (Edge::Bodies.range_of(body, headers) if status == 206)
          opening(path) do |file|
            respond_with_part(exchange, status, headers, Edge::Response::FilePart.new(file, range.begin, range.size))
          end
        end

        # Files in /proc and the like claim to be empty, so only reading them tells.
        def sendable?(file) = File.file?(file) && File.size?(file)

        # Its path may lead to another file by now, or to none.
        def respond_from_position(exchange, status, headers, file, declared)
          return unless sendable?(file)

          length = (file.size - file.pos).clamp(0, declared)
          exchange.respond_with_file(status, headers, file.fileno, file.pos, length)
          file
        end

        # As in Puma, the file's size beats a stale header. For a range, only `each` knows which part is meant.
        def respond_whole(exchange, status, headers, file, declared)
          size = file.size
          if declared && declared != size
            return if status.to_i == 206

            headers = headers.reject { |name, _| name.to_s.casecmp?("content-length") }
          end
          exchange.respond_with_file(status, headers, file.fileno, 0, size)
          file
        end
      end
    end
  end
end
