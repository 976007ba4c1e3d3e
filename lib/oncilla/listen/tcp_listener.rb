# frozen_string_literal: true

require "socket"

require_relative "../config/bind"

module Oncilla
  module Listen
    # A bound TCP socket, which takes clients once it is told to listen.
    # @api private
    class TcpListener
      # Returns a listener for each address of the bind's host that this machine has, all on one port.
      def self.open_all(bind, backlog:, ipv6_only:)
        # @type var listeners: Array[TcpListener]
        listeners = []
        addresses_of(bind.host).each do |ip|
          address = Addrinfo.tcp(ip, listeners.first&.port || bind.port)
          listeners << new(bind_to(address, ipv6_only:, reuse_port: bind.reuse_port), bind, backlog:)
        end
        listeners
      rescue SystemCallError
        listeners.each(&:close)
        raise
      end

      # The hosts file often gives localhost only one of its addresses, or ::1 where IPv6 is off.
      def self.addresses_of(host)
        local = Socket.ip_address_list.map(&:ip_address)
        return ["127.0.0.1", *(local & ["::1"])] if host == "localhost"

        resolved = Addrinfo.getaddrinfo(host, nil, nil, :STREAM).map(&:ip_address).uniq
        resolved.intersect?(local) ? resolved & local : resolved.take(1)
      end

      def self.bind_to(address, ipv6_only:, reuse_port:)
        socket = Socket.new(address.afamily, :STREAM)
        socket.setsockopt(:SOCKET, :REUSEADDR, 1)
        socket.setsockopt(:SOCKET, :REUSEPORT, 1) if reuse_port
        socket.setsockopt(:IPV6, :V6ONLY, ipv6_only ? 1 : 0) if address.ipv6?
        socket.bind(address)
        socket
      rescue SystemCallError
        socket&.close
        raise
      end

      private_class_method :addresses_of

      attr_accessor :socket
      attr_reader :tls_context

      def initialize(socket, bind, backlog:)
        @socket = socket
        @tls_context = nil
        @bind = bind
        @backlog = backlog
      end

      # Listening again only applies the settings.
      def listen
        socket.setsockopt(:TCP, :NODELAY, @bind.low_latency ? 1 : 0) # Accepted sockets inherit it, which saves a call.
        socket.listen(@backlog)
      end

      def tls? = !@bind.tls.nil?

      def secure_with(certificates) = (@tls_context = certificates.fetch(@bind) if tls?)

      def attach(engine)
        raise ArgumentError, "#{url} has no certificate" if tls? && !@tls_context

        engine.listen(socket.fileno, @tls_context&.native, per_worker?, no_delay_per_client?)
      end

      def no_delay_per_client? = false

      def per_worker? = @bind.reuse_port

      # Another socket on the same address.
      def sibling
        address = socket.local_address
        # @type var option: untyped
        option = socket.getsockopt(:IPV6, :V6ONLY) if address.ipv6?
        ipv6_only = option&.bool || false
        TcpListener.new(TcpListener.bind_to(address, ipv6_only:, reuse_port: true), @bind, backlog: @backlog)
      end

      def port = socket.local_address.ip_port

      def url = "http#{"s" if @bind.tls}://#{Config::Bind.authority(socket.local_address.ip_address, port)}"

      def close = socket.close
    end
  end
end
