# frozen_string_literal: true

module Oncilla
  module Edge
    # An app's response while it is being changed. Its headers have lowercase names, and its body is one of: an Array,
    # a FilePart, or whatever else the app gave. Closing the app's body is left to the request.
    # @api private
    class Response
      FilePart = Struct.new(:file, :offset, :bytesize)

      attr_accessor :status, :body

      # The file that the body is, or came from.
      attr_reader :headers, :file

      # What the body's coding depends on, as the cache has it.
      attr_accessor :scope

      def initialize(status, headers, body)
        @status = status.to_i
        @body = body
        @file = nil
        @headers = {}
        headers.each do |name, value|
          key = name.to_s.downcase
          @headers[key] = @headers.key?(key) ? [*@headers[key], *value] : value
        end
        @scope = varies_by?("accept-encoding") || @headers.key?("content-encoding") ? :accepted : :any
      end

      # All of its lines as one, or nil.
      def [](name) = @headers[name]&.then { |value| Array(value).join(", ").b.gsub("\n", ", ") }

      def vary = self["vary"].to_s.downcase.scan(/[^\s,]+/)

      def varies_by?(name) = vary.intersect?([name, "*"])

      # Name => values.
      def directives
        @directives ||= self["cache-control"].to_s.scan(/([^\s,=]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/n)
                                             .group_by { |name, _| name.to_s.downcase }
                                             .transform_values { |all| all.map { |_, quoted, bare| quoted || bare } }
      end

      def public? = directives.key?("public") && !directives.key?("private") && !@headers.key?("set-cookie")

      # In bytes, or nil if only reading it tells.
      def length
        case body
        when Array then body.sum { |part| part.to_s.bytesize }
        when FilePart then body.bytesize
        else self["content-length"]&.slice(/\A\d+\z/)&.to_i
        end
      end

      # Makes a file its body, or returns nil if that cannot be sent whole. Files in /proc claim to be empty.
      def open_file(path, empty: false)
        return unless File.file?(path) && File.readable?(path) && (empty || File.size?(path))

        file = @file = File.new(File.absolute_path(path), "rb")
        @headers.delete("content-length")
        @body = FilePart.new(file, 0, file.size)
      end

      def read_file = @file.size.then { |size| size.zero? ? "".b : @file.pread(size, 0) }

      def close = @file&.close
    end
  end
end
