# frozen_string_literal: true

require "fileutils"

require_relative "../base/errors"
require_relative "../base/service"
require_relative "../os/fork_guard"
require_relative "certificates"
require_relative "inherited_socket"
require_relative "tcp_listener"
require_relative "unix_listener"

module Oncilla
  module Listen
    # The listening sockets for one role, such as :app or :metrics. All workers share one socket for an address,
    # unless it has `reuse_port`. Then that socket only holds the port, and each worker index has a sibling of it.
    # @api private
    class Listeners
      include Service

      # The kernel cuts this down to its own maximum. Socket::SOMAXCONN is only what that was at compile time.
      MAXIMUM_BACKLOG = (1 << 31) - 1

      CHOSEN_BY = { app: "-p or -b", metrics: "`metrics`", control: "--control-url",
                    test: "Capybara.server_port" }.freeze
      REMEDIES = {
        Errno::EADDRINUSE => "Stop the server that is using it, or choose another with SETTING.",
        Errno::EADDRNOTAVAIL => "Use an address of this machine, or 0.0.0.0 for all of them.",
        Errno::EAFNOSUPPORT => "IPv6 is off on this machine, so use an IPv4 address.",
        Errno::EACCES => "Use a port above 1023, or a directory that this user can write to.",
        Errno::ENOENT => "Create its directory first.",
        Errno::ENOTSOCK => "Remove the file that is there, or choose another path.",
        Errno::ENAMETOOLONG => "A socket's path must fit in about 100 bytes."
      }.freeze

      # Extends a listener whose socket is systemd's. It is left as it was found, for whoever serves it next.
      module Activated
        def listen = nil

        def no_delay_per_client? = @bind.low_latency

        def per_worker? = false

        def close = socket.close

        def key = InheritedSocket.activated_key(socket, url.start_with?("https") ? "ssl" : "tcp")
      end

      attr_reader :certificates

      # Inherited sockets are used for the binds that they match, and otherwise closed.
      def initialize(binds, role: :app, inherited: [], tls: {})
        @binds = binds
        @role = role
        @inherited = inherited
        @certificates = Certificates.new(binds, **tls)
        @by_key = {}
        @by_index = {}
        @closed = {}
      end

      # Call it before `start`, to listen where the former program did, whatever the binds say.
      def keep_inherited = @binds = InheritedSocket.binds(@inherited)

      def check
        start
      ensure
        stop
      end

      def start
        ForkGuard.add(self)
        refuse_mixed_ports
        unused = @inherited
        binds_by_key.each do |key, bind|
          held, unused = unused.partition { |each| each.key == key || each.activated_for?(bind) }
          held.empty? ? @by_key[key] = open_bind(bind) : adopt(key, bind, held.select(&:descriptor))
          @by_key.fetch(key).reject(&:per_worker?).each(&:listen)
        rescue SystemCallError, SocketError => e
          raise BootError, "cannot listen on #{bind}: #{SystemError.reason(e)}. #{remedy(e, bind)}"
        end
        close_unused(unused)
      end

      # Probes and the control app are answered until the end, and by the master alone.
      def stopping = (close if @role == :app)

      def after_fork = (close unless @role == :app)

      def stop
        ForkGuard.delete(self)
        close
      end

      def save(state)
        state.sockets[@role] = { nil => @by_key }.merge(@by_index).flat_map do |index, by_key|
          by_key.flat_map do |key, all|
            all.map { |each| InheritedSocket.new(each.is_a?(Activated) ? each.key : key, each.socket.fileno, index) }
          end
        end
      end

      # Gives this index its own sockets, unless it has them. They outlive any one worker,
      # so the connections that wait on them go to its successor.
      def reserve(index)
        own = @by_index[index] ||= {}
        @by_key.each { |key, listeners| own[key] ||= listeners.select(&:per_worker?).map(&:sibling) }
      end

      # Returns the listeners that a worker at this index serves. Its own take clients only from now on,
      # so that nobody waits for a worker's boot while another worker could answer.
      def activate(index)
        reserve(index)
        own = @by_index.fetch(index).values.flatten.each(&:listen)
        served = @by_key.values.flatten.reject(&:per_worker?) + own
        served.grep(TcpListener).each { |listener| listener.secure_with(certificates) }
        served
      end

      # What a template passes to a worker at this index. It holds none itself, or it would keep ports open.
      def sockets_for(index) = [*@by_key.values, *@by_index.fetch(index).values_at(*@by_key.keys)].flatten.map(&:socket)

      # In that worker, which has closed listeners from the template.
      def receive(index, sockets)
        revive = ->(listener) { listener.clone.tap { |copy| copy.socket = sockets.shift } }
        @by_key = @closed.transform_values { |all| all.map(&revive) }
        @by_index[index] = @closed.transform_values { |all| all.select(&:per_worker?).map(&revive) }
      end

      # Returns the index's own listeners, which are the caller's to close.
      def give_up(index) = @by_index.delete(index).to_h.values.flatten

      def indexes = @by_index.keys

      def urls = @by_key.values.flatten.map(&:url)

      # Closing twice is harmless.
      def close
        indexes.flat_map { |index| give_up(index) }.each(&:close)
        @by_key.values.flatten.each(&:close)
        @closed = @by_key unless @by_key.empty?
        @by_key = {}
      end

      private

      # An address named twice would be reported as in use, but each port 0 is a new address.
      def binds_by_key
        keyed = {} #: Hash[String, Config::Bind::t]
        @binds.each_with_object(keyed) do |bind, by_key|
          key = InheritedSocket.key_of(bind)
          key += "+" while bind.is_a?(Config::Bind::Tcp) && bind.port.zero? && by_key.key?(key)
          by_key[key] ||= bind
        end
      end

      # Old and new workers serve side by side in a restart, so some would answer that port in the clear.
      def refuse_mixed_ports
        keys = @binds.map(&:to_s) + @inherited.flat_map { |each| each.known_as(@binds) }
        addresses = keys.filter_map { |key| key[%r{\A(tcp|ssl)://.*:[1-9]\d*}] }
        mixed = addresses.grep(/\Assl/).find { |address| addresses.include?(address.sub("ssl", "tcp")) } or return

        raise BootError, "#{mixed.delete_prefix("ssl://")} cannot speak both TLS and plain HTTP. Give each its own " \
                         "port. To switch a port from one to the other, stop the server and start it again."
      end

      def remedy(error, bind)
        own_port = bind.is_a?(Config::Bind::Tcp) && @inherited.any? { |each| each.key.match?(/:#{bind.port}(\?|\z)/) }
        usual = REMEDIES.fetch(error.class, "Check the address.").sub("SETTING", CHOSEN_BY.fetch(@role))
        return usual unless own_port && error.is_a?(Errno::EADDRINUSE)

        "This server holds that port. To change its host or reuse_port, stop the server and start it again."
      end

      def adopt(key, bind, held)
        @by_key[key] = []
        held.each do |each|
          listeners = each.index ? ((@by_index[each.index] ||= {})[key] ||= []) : @by_key.fetch(key)
          # @type var socket: untyped
          socket = Socket.for_fd(each.descriptor)
          kind = bind.is_a?(Config::Bind::Unix) ? UnixListener : TcpListener
          listeners << kind.new(socket, bind, backlog: bind.backlog || MAXIMUM_BACKLOG)
          listeners.last.extend(Activated) if each.activated?
        end
      end

      # The key of a socket with a file is that file's path.
      def close_unused(unused)
        unused.each do |each|
          IO.for_fd(each.descriptor || next).close
          FileUtils.rm_f(each.key) if File.socket?(each.key)
        end
      end

      def open_bind(bind)
        backlog = bind.backlog || MAXIMUM_BACKLOG
        return [UnixListener.open(bind, backlog:)] if bind.is_a?(Config::Bind::Unix)

        # The IPv6 wildcard takes IPv4 clients too, unless another bind wants those on the same port.
        TcpListener.open_all(bind, backlog:, ipv6_only: @binds.any? { |other| ipv4_on?(bind.port, other) })
      end

      def ipv4_on?(port, bind)
        bind.is_a?(Config::Bind::Tcp) && bind.port == port && port.positive? && !bind.host.include?(":")
      end
    end
  end
end
