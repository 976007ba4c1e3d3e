# frozen_string_literal: true

require "socket"

module Oncilla
  module Config
    # The addresses that a server can be told to listen on. A nil backlog means the system's maximum.
    module Bind
      # A host, which may be a name with several addresses, and a port. It has TlsOptions if it is an ssl:// bind.
      class Tcp
        attr_reader :host, :port, :backlog, :low_latency, :reuse_port, :tls

        # @api private
        def initialize(host:, port:, backlog:, low_latency:, reuse_port: false, tls: nil)
          @host = -host
          @port = port
          @backlog = backlog
          @low_latency = low_latency
          @reuse_port = reuse_port
          @tls = tls
          freeze
        end

        def to_s = "#{tls ? "ssl" : "tcp"}://#{Bind.authority(host, port)}"
      end

      # A socket file with its permissions, or an abstract name that starts with "@".
      class Unix
        attr_reader :path, :backlog, :mode

        # @api private
        def initialize(path:, backlog:, mode:)
          @path = -path
          @backlog = backlog
          @mode = mode
          freeze
        end

        def abstract? = path.start_with?("@")

        def to_s = "unix://#{path}"
      end

      # @api private
      def self.authority(host, port) = host.include?(":") ? "[#{host}]:#{port}" : "#{host}:#{port}"

      # Every interface. The IPv6 wildcard takes IPv4 clients too, but cannot be bound where IPv6 is off.
      # @api private
      def self.default_host
        Socket.ip_address_list.any? { |address| address.ipv6? && !address.ipv6_loopback? } ? "::" : "0.0.0.0"
      end
    end

    # What an ssl:// bind says about TLS, as docs/tls.md lists it. `reuse` is a cache size and a lifetime in
    # seconds, each 0 for OpenSSL's default; a size of -1 is no cache.
    TlsOptions = Struct.new(:cert, :cert_pem, :key, :key_pem, :key_password_command, :ca, :verify_mode,
                            :verification_flags, :ssl_cipher_filter, :ssl_ciphersuites, :reuse, keyword_init: true)

    # It holds secrets, and error pages print whatever they find.
    class TlsOptions
      def inspect = "#<#{self.class}>"

      def to_s = inspect

      def pretty_print(printer) = printer.text(inspect)
    end
  end
end
