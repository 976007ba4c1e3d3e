# frozen_string_literal: true

require_relative "../config/bind"
require_relative "../config/tls_options"

module Oncilla
  module Listen
    # Translates between binds and keys: the names by which a restart finds the sockets that it can keep.
    # @api private
    module BindKeys
      # Begins the key of a socket that is systemd's.
      ACTIVATED = "activated:"
      TCP = %r{\A(?:tcp|ssl)://\[?(.*?)\]?:(\d+)(?:\?reuse_port)?\+*\z}

      class << self
        # The binds by key. An address named twice would be reported as in use, but each port 0 is a new address.
        def index(binds)
          by_key = {} #: Hash[String, Config::Bind::t]
          binds.each do |bind|
            key = key_of(bind)
            key += "+" while bind.is_a?(Config::Bind::Tcp) && bind.port.zero? && by_key.key?(key)
            by_key[key] ||= bind
          end
          by_key
        end

        # The binds that match these sockets, for a program that has no better source.
        def binds_of(inherited) = inherited.map { |each| each.key.delete_prefix(ACTIVATED) }.uniq.map { bind_of(_1) }

        private

        def key_of(bind)
          return "#{bind}#{"?reuse_port" if bind.reuse_port}" if bind.is_a?(Config::Bind::Tcp)

          bind.abstract? ? bind.to_s : File.realdirpath(bind.path)
        rescue SystemCallError
          bind.to_s # Binding it will say what is wrong.
        end

        def bind_of(key)
          host, port = TCP.match(key)&.captures
          return Config::Bind::Unix.new(path: key.delete_prefix("unix://"), backlog: nil, mode: 0o600) unless host

          Config::Bind::Tcp.new(host:, port: port.to_i, backlog: nil, low_latency: true, reuse_port: key.include?("?"),
                                tls: (Config::TlsOptions.new(reuse: [0, 0]) if key.start_with?("ssl:")))
        end
      end
    end
  end
end
