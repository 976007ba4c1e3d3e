# frozen_string_literal: true

require "uri"

require_relative "../bind"
require_relative "quantity"
require_relative "simple"
require_relative "tls_parameters"

module Oncilla
  module Config
    module Types
      # The URL of a listener, read into a Bind.
      class Address < Type
        TCP = %r{\A(?:(?:tcp|ssl|https?)://)?(?:\[(?<host>[\h:.]+(?:%\w+)?)\]|(?<host>[\w.-]*|\*)):(?<port>\d+)/?\z}i
        UNIX = %r{\Aunix:(?://)?+(?<path>[^\0]+)\z}i
        TLS = %r{\A(ssl|https)://}i
        TCP_PARAMETERS = %w[backlog low_latency reuse_port].freeze
        UNIX_PARAMETERS = %w[backlog mode umask].freeze
        SECRETS = /pass|pem/i
        PORT = Count.new(max: 65_535)
        BACKLOG = Count.new(min: 1, max: (1 << 31) - 1)

        def placeholder = "URL"

        # A parameter such as reuse=100,300 has commas of its own.
        def split(text) = text.split(/,+(?=[^,&]*:|\s*\z)/)

        def parse(value) = read(value, nil)

        # From parts that are given apart, as to `port` and `ssl_bind`.
        def of(scheme, host, port, given = nil)
          number = PORT.parse(port) || reject(port, "is not a port. Use #{PORT.bounds}.")
          read("#{scheme}://#{Bind.authority(trim(host).delete("[]"), number)}", given)
        end

        private

        # The parameters are those of the URL, unless they are given apart.
        def read(value, given)
          address, _, query = trim(value).partition("?")
          given ||= decode(query)
          unix(address, given) || tcp(address, given) ||
            reject(trim(value).match?(SECRETS) ? address[/[^&=]*/] : value,
                   "is not an address. Use tcp://HOST:PORT, tcp://[IPV6]:PORT, ssl://HOST:PORT or unix://PATH.")
        end

        def tcp(address, given)
          match = TCP.match(address) or return
          tls = tls_options(address, given)
          host = match[:host].to_s.downcase
          Bind::Tcp.new(host: ["", "*"].include?(host) ? Bind.default_host : host, port: port(match[:port].to_i),
                        backlog: BACKLOG.parse(given["backlog"]), low_latency: on?(given.fetch("low_latency", "on")),
                        reuse_port: on?(given.fetch("reuse_port", "off")), tls:)
        end

        def tls_options(address, given)
          if TLS.match?(address)
            allow(given.keys - TlsParameters::IGNORED, TlsParameters::NAMES + TCP_PARAMETERS)
            TlsParameters.new.parse(given)
          else
            allow(given.keys, TCP_PARAMETERS)
            nil
          end
        end

        def unix(address, given)
          match = UNIX.match(address) or return
          allow(given.keys, UNIX_PARAMETERS)
          mode = given.key?("mode") ? permissions(given.fetch("mode")) : 0o777 & ~permissions(given.fetch("umask", "0"))
          Bind::Unix.new(path: match[:path].to_s.gsub("%20", " "), backlog: BACKLOG.parse(given["backlog"]), mode:)
        end

        def port(number) = number <= 65_535 ? number : reject(number, "is not a port. Use #{PORT.bounds}.")

        # A plus is a space, except in a list of ciphers, where OpenSSL has a use for it.
        def decode(query)
          escaped = query.gsub(/[^ -~]/) { |letter| URI.encode_www_form_component(letter) }
          URI.decode_www_form(escaped.gsub(/ssl_cipher_filter=[^&]*/) { |list| list.gsub("+", "%2B") }).to_h.except("")
        end

        def allow(names, known)
          unknown = names - known
          reject(unknown.first, "is not a parameter of this address. Use #{known.join(", ")}.") if unknown.any?
        end

        def on?(text) = text.empty? || Switch.new.parse(text)

        # Without a leading zero, a number could be decimal or octal.
        def permissions(text)
          return text.oct if text.match?(/\A(0|0o?[0-7]{1,3})\z/)

          reject(text, "is not a set of permissions. Use octal with a leading zero, such as 0660.")
        end
      end
    end
  end
end
