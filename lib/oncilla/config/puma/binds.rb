# frozen_string_literal: true

require_relative "../shorthands"
require_relative "../spelling"

module Oncilla
  module Config
    # Rewrites the addresses that Puma lets pass, and drops the parameters that it skips. A parameter that was meant
    # to keep someone out stays, so that its type refuses it.
    # @api private
    class PumaBinds
      AUTHORITY = %r{\A(?<start>(?:tcp|ssl)://(?:\[[\h:.]+\]|[\w.-]+))(?::(?<port>\d*))?(?:/.*)?\z}
      TLS = [*Types::TlsParameters::NAMES, *Types::Address::TCP_PARAMETERS, *Types::TlsParameters::IGNORED].freeze
      CONTROL = Shorthands::CONTROL_KEYWORDS.map(&:to_s).freeze
      SAFEGUARDS = %w[verify_mode verification_flags mode umask data_only].freeze

      # The block gets each warning.
      def initialize(&warn)
        @warn = warn
      end

      def url(text)
        return text unless text.valid_encoding?

        address, _, query = text.strip.partition("?")
        address = address.sub(AUTHORITY) { "#{Regexp.last_match(:start)}:#{port(Regexp.last_match(:port))}" }
        pairs = query.split("&").filter_map do |pair|
          name, _, value = pair.partition("=")
          "#{name}=#{parameter(name, value)}" unless name.empty? || skip?(name, value, parameters_of(address))
        end
        pairs.empty? ? address : "#{address}?#{pairs.join("&")}"
      end

      def port(given)
        return given unless given.to_s.empty?

        @warn.call("the address has no port, so the system picks one, as in Puma.")
        0
      end

      def tls_options(options) = options.compact.reject { |name, value| skip?(name.to_s, value, TLS) }

      # An argument of `activate_control_app`.
      def control(argument)
        case argument
        when String then url(argument)
        when Hash then argument.reject { |name, value| skip?(name.to_s, value, CONTROL) }
        else argument
        end
      end

      private

      def parameters_of(address)
        return TLS if Types::Address::TLS.match?(address)

        Types::Address::UNIX.match?(address) ? Types::Address::UNIX_PARAMETERS : Types::Address::TCP_PARAMETERS
      end

      def skip?(name, value, known)
        return false if name == "backlog" ? value.to_s.to_i.positive? : known.include?(name)
        return false if safeguard?(name, known) && !value.to_s.match?(/\A(none|false)\z/)

        @warn.call(["`#{name}` is ignored in this address.", *Spelling.suggestion(name, known)].join(" "))
        true
      end

      def safeguard?(name, known) = name.match?(/verif/i) || !Spelling.nearest(name, SAFEGUARDS & known).nil?

      def parameter(name, value)
        case [name, value]
        in ["low_latency", /./] then Types::Switch.new.parse_loosely(value, &@warn)
        in ["mode", /\A[0-7]+\z/] | ["umask", /\A0[0-7]*\z/] then octal(value.oct)
        in ["umask", /\A[1-9]\d*\z/]
          octal(value.to_i).tap { @warn.call("umask=#{value} is decimal, as in Puma, and so means #{_1}.") }
        else value
        end
      end

      def octal(number) = format("%04o", number & 0o777)
    end
  end
end
