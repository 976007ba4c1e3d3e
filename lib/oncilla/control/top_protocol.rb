# frozen_string_literal: true

module Oncilla
  # What a running server shows to its operator.
  module Control
    # What a server and `oncilla top` say to each other: JSON objects, one to a line, each with a `kind`.
    # The two sides may be of different releases, so kinds and fields are only ever added.
    #
    #   the server's socket   server, a worker for each slot in use (printed by the C core), end
    #   a worker's socket     after the client's `requests`: a request for each running one, the busiest routes, end
    #
    # Tags, routes, paths and backtraces can hold any bytes, so they travel in Base64.
    # @api private
    module TopProtocol
      # Needs no json gem, since it is built at boot, before the app's bundle has chosen that gem's version.
      def self.server_line(version:, tag:) = %({"kind":"server","version":"#{version}","tag":"#{pack(tag)}"}\n)

      def self.line(kind, **fields)
        require "json"
        "#{JSON.generate({ kind:, **fields })}\n"
      end

      # Anything but a JSON object has no fields.
      def self.parse(line)
        require "json"
        Hash.try_convert(JSON.parse(line, symbolize_names: true)) || {}
      rescue JSON::ParserError, EncodingError
        {}
      end

      def self.pack(bytes) = [bytes.to_s].pack("m0")

      def self.unpack(field) = field.to_s.unpack1("m").to_s
    end
  end
end
