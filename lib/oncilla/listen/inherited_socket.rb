# frozen_string_literal: true

require "socket"

require_relative "../config/bind"

module Oncilla
  module Listen
    # A listening socket from the program before a restart, or from systemd. Its key is its address, by which a bind
    # finds it again. The index is that of the worker whose own socket it is. A restart's trial gets no descriptor.
    # @api private
    class InheritedSocket
      # Begins the key of a socket that is systemd's.
      ACTIVATED = "activated:"
      TCP_KEY = %r{\A(?:tcp|ssl)://\[?(.*?)\]?:(\d+)(?:\?reuse_port)?\+*\z}
      WILDCARDS = %w[0.0.0.0 ::].freeze

      attr_reader :key, :descriptor, :index

      def self.key_of(bind)
        return "#{bind}#{"?reuse_port" if bind.reuse_port}" if bind.is_a?(Config::Bind::Tcp)

        bind.abstract? ? bind.to_s : File.realdirpath(bind.path)
      rescue SystemCallError
        bind.to_s # Binding it will say what is wrong.
      end

      def self.activated_key(socket, scheme)
        address = socket.local_address
        return "#{ACTIVATED}unix://#{address.unix_path.sub(/\A\0/, "@")}" if address.unix?

        "#{ACTIVATED}#{scheme}://#{Config::Bind.authority(address.ip_address, address.ip_port)}"
      end

      # The binds that match these sockets, for a program that has no better source.
      def self.binds(sockets) = sockets.uniq(&:address).map(&:to_bind)

      def initialize(key, descriptor = nil, index = nil)
        @key = key
        @descriptor = descriptor
        @index = index
      end

      def activated? = key.start_with?(ACTIVATED)

      def address = key.delete_prefix(ACTIVATED)

      def to_bind
        host, port = TCP_KEY.match(address)&.captures
        return Config::Bind::Unix.new(path: address.delete_prefix("unix://"), backlog: nil, mode: 0o600) unless host

        Config::Bind::Tcp.new(host:, port: port.to_i, backlog: nil, low_latency: true, reuse_port: key.include?("?"),
                              tls: (Config::TlsOptions.new(reuse: [0, 0]) if address.start_with?("ssl:")))
      end

      # Whether it is systemd's socket for this bind.
      def activated_for?(bind)
        return false unless activated?

        own = to_bind
        if own.is_a?(Config::Bind::Tcp)
          bind.is_a?(Config::Bind::Tcp) && bind.port == own.port && addresses_of(bind.host).include?(own.host)
        else
          bind.is_a?(Config::Bind::Unix) && (bind.path == own.path || File.identical?(bind.path, own.path))
        end
      end

      # The addresses that it goes by. systemd does not say whether a socket speaks TLS, but a server tells its trial.
      def known_as(binds)
        return [key] if descriptor || !activated?

        binds.select { |bind| activated_for?(bind) }.map { |bind| bind.to_s.sub(/\A\w+/, address[/\A\w+/].to_s) }
      end

      private

      # `ListenStream=9292` gives the IPv6 wildcard, which takes IPv4 clients too.
      def addresses_of(host)
        return WILDCARDS if WILDCARDS.include?(host)
        return %w[127.0.0.1 ::1] if host == "localhost"

        Addrinfo.getaddrinfo(host, nil, nil, :STREAM).map(&:ip_address)
      rescue SocketError
        [] # Binding it will say what is wrong.
      end
    end
  end
end
