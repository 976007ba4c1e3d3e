# frozen_string_literal: true

require "socket"

require_relative "../base/errors"
require_relative "../listen/inherited_socket"

module Oncilla
  module Systemd
    # The sockets that systemd passes to a service, as sd_listen_fds(3) describes. They join the inherited sockets,
    # so that every restart can match them with its binds again.
    # @api private
    module SocketActivation
      FIRST_DESCRIPTOR = 3

      class << self
        # Removes the variables, so that the application's own children never see them.
        # A restart and its trial may bring the variables back, but have the sockets in their state.
        def take(env, state)
          return [] unless env["LISTEN_PID"] == Process.pid.to_s || state.trial

          _pid, count = %w[LISTEN_PID LISTEN_FDS LISTEN_FDNAMES].map { |name| env.delete(name) }
          state.restart? || state.trial ? [] : Array.new([count.to_i, 0].max) { adopt(FIRST_DESCRIPTOR + _1) }
        end

        # The binds to listen on, given `bind_to_activated_sockets`.
        def binds(settings, inherited)
          mode = settings.bind_to_activated_sockets
          return settings.binds unless mode && inherited.any?(&:activated?)

          kept = settings.binds.select { |bind| mode != :only || inherited.any? { |each| each.activated_for?(bind) } }
          kept + Listen::InheritedSocket.binds(unmatched(inherited, kept))
        end

        def warnings(settings, inherited)
          unmatched(inherited, binds(settings, inherited)).map do |each|
            "systemd's socket #{each.address} matches no bind, and is closed. " \
              "Bind to that address, or set `bind_to_activated_sockets`."
          end
        end

        private

        def unmatched(all, binds) = all.select(&:activated?).reject { |each| binds.any? { each.activated_for?(_1) } }

        def adopt(number)
          # @type var socket: untyped
          socket = Socket.for_fd(number)
          socket.autoclose = false
          raise Errno::ENOTSOCK unless socket.local_address.socktype == Socket::SOCK_STREAM && !connected?(socket)

          Listen::InheritedSocket.new(Listen::InheritedSocket.activated_key(socket, "tcp"), number)
        rescue SystemCallError, SocketError, ArgumentError
          raise BootError, "descriptor #{number} of LISTEN_FDS is not a listening stream socket. Use ListenStream= " \
                           "with Accept=no, and `bundle exec --keep-file-descriptors` if Bundler has closed it."
        end

        def connected?(socket)
          !socket.getpeername.nil?
        rescue Errno::ENOTCONN
          false
        end
      end
    end
  end
end
