# frozen_string_literal: true

require "socket"

require_relative "../base/errors"
require_relative "../config/bind"
require_relative "../listen/bind_keys"
require_relative "../restart/exec_state"

module Oncilla
  module Systemd
    # The sockets that systemd passes to a service, as sd_listen_fds(3) describes. They join the inherited listeners,
    # under a key that is their own address, so that every restart can match them with its binds again.
    # @api private
    module SocketActivation
      FIRST_DESCRIPTOR = 3
      WILDCARDS = %w[0.0.0.0 ::].freeze

      # Extends a listener whose socket is systemd's. It is left as it was found, for whoever serves it next.
      module Borrowed
        def listen = nil

        def no_delay_per_client? = @bind.low_latency

        def per_worker? = false

        def close = socket.close

        def key = SocketActivation.key_of(socket, url.start_with?("https") ? "ssl" : "tcp")
      end

      # Removes the variables, so that the application's own children never see them.
      # A restart and its trial may bring the variables back, but have the sockets in their ExecState.
      def self.take(env, exec_state)
        return [] unless env["LISTEN_PID"] == Process.pid.to_s || exec_state.trial?

        _pid, count = %w[LISTEN_PID LISTEN_FDS LISTEN_FDNAMES].map { |name| env.delete(name) }
        return [] if exec_state.restart? || exec_state.trial?

        (FIRST_DESCRIPTOR...(FIRST_DESCRIPTOR + count.to_i)).map { |number| adopt(number) }
      end

      def self.key_of(socket, scheme)
        address = socket.local_address
        return "#{Listen::BindKeys::ACTIVATED}unix://#{address.unix_path.sub(/\A\0/, "@")}" if address.unix?

        "#{Listen::BindKeys::ACTIVATED}#{scheme}://#{Config::Bind.authority(address.ip_address, address.ip_port)}"
      end

      def self.activated?(inherited) = inherited.key.start_with?(Listen::BindKeys::ACTIVATED)

      # The binds to listen on, given `bind_to_activated_sockets`.
      def self.binds(settings, inherited)
        mode = settings.bind_to_activated_sockets
        sockets = inherited.select { |each| activated?(each) }
        return settings.binds if !mode || sockets.empty?

        kept = settings.binds.select { |bind| mode != :only || sockets.any? { |each| serves?(each, bind) } }
        kept + Listen::BindKeys.binds_of(unmatched(sockets, kept))
      end

      def self.warnings(binds, inherited)
        unmatched(inherited.select { |each| activated?(each) }, binds).map do |each|
          "systemd's socket #{each.key.delete_prefix(Listen::BindKeys::ACTIVATED)} matches no bind, and is closed. " \
            "Bind to that address, or set `bind_to_activated_sockets`."
        end
      end

      def self.serves?(inherited, bind)
        return false unless activated?(inherited)

        own = Listen::BindKeys.binds_of([inherited]).first
        if own.is_a?(Config::Bind::Tcp)
          bind.is_a?(Config::Bind::Tcp) && bind.port == own.port && addresses_of(bind.host).include?(own.host)
        else
          bind.is_a?(Config::Bind::Unix) && (bind.path == own&.path || File.identical?(bind.path, own&.path.to_s))
        end
      end

      # The addresses that a socket goes by. systemd does not say whether one speaks TLS, but a running server tells
      # its trial, which is what gets no descriptors.
      def self.known_as(inherited, binds)
        return [inherited.key] if inherited.descriptor || !activated?(inherited)

        scheme = inherited.key.delete_prefix(Listen::BindKeys::ACTIVATED)[/\A\w+/].to_s
        binds.select { |bind| serves?(inherited, bind) }.map { |bind| bind.to_s.sub(/\A\w+/, scheme) }
      end

      def self.unmatched(sockets, binds) = sockets.reject { |each| binds.any? { |bind| serves?(each, bind) } }

      # `ListenStream=9292` gives the IPv6 wildcard, which takes IPv4 clients too.
      def self.addresses_of(host)
        return WILDCARDS if WILDCARDS.include?(host)
        return %w[127.0.0.1 ::1] if host == "localhost"

        Addrinfo.getaddrinfo(host, nil, nil, :STREAM).map(&:ip_address)
      rescue SocketError
        [] # Binding it will say what is wrong.
      end

      def self.adopt(number)
        # @type var socket: untyped
        socket = Socket.for_fd(number)
        socket.autoclose = false
        raise Errno::ENOTSOCK unless socket.local_address.socktype == Socket::SOCK_STREAM && !connected?(socket)

        Restart::ExecState::Listener.new(key_of(socket, "tcp"), number)
      rescue SystemCallError, SocketError, ArgumentError
        raise BootError, "descriptor #{number} of LISTEN_FDS is not a listening stream socket. Use ListenStream= " \
                         "with Accept=no, and `bundle exec --keep-file-descriptors` if Bundler has closed it."
      end

      def self.connected?(socket)
        !socket.getpeername.nil?
      rescue Errno::ENOTCONN
        false
      end

      private_class_method :unmatched, :addresses_of, :adopt, :connected?
    end
  end
end
