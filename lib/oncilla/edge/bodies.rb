# frozen_string_literal: true

module Oncilla
  module Edge
    # What can be told of an app's body without running it.
    # @api private
    module Bodies
      # A body of which only `each` is left to be asked.
      class Pieces
        def initialize(body)
          @body = body
        end

        def each(&) = @body.each(&)
      end

      class << self
        def declared_length(headers)
          value = headers["content-length"] || headers["Content-Length"] if headers.is_a?(Hash)
          value.to_s[/\d+/]&.to_i if value
        end

        # Rails 7 gives an Enumerator for a streamed body, and has closed the body by then. So, as in Puma, `to_ary` is
        # asked only where it would tell the length.
        def parts_of(body, headers)
          return body if body.instance_of?(Array)
          return unless body.respond_to?(:to_ary) && !(declared_length(headers) && body.respond_to?(:each))

          parts = body.to_ary
          parts if parts.is_a?(Array)
        end

        # The one range of a file that Rack::Files would read, as its path and a Range.
        def range_of(body, headers)
          ranges = body.ranges if body.respond_to?(:ranges) && body.respond_to?(:path)
          return unless ranges.is_a?(Array) && ranges.one? && ranges.first.size == declared_length(headers)

          [body.path, ranges.first]
        end
      end
    end
  end
end
