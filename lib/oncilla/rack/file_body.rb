# frozen_string_literal: true

module Oncilla
  module Rack
    # Sends a body that is a file, or that names one with `to_path`, without reading it in Ruby.
    # @api private
    module FileBody
      class << self
        # Returns the file, or nil if the body has to be read with `each`.
        # `declared` is the app's content-length, if any.
        def respond(exchange, status, headers, body, declared)
          return respond_from_position(exchange, status, headers, body, declared) if body.is_a?(File) && !body.closed?

          path = body.to_path
          return unless path && sendable?(path) && File.readable?(path)

          File.open(path, "rb") { |file| respond_whole(exchange, status, headers, file, declared) }
        end

        private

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
