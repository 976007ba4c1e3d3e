# frozen_string_literal: true

require_relative "../bind"
require_relative "simple"

module Oncilla
  module Config
    module Types
      # The TLS parameters of an address, by name, read into TlsOptions. No message repeats a secret.
      class TlsParameters < Type
        TEXTS = %w[cert cert_pem key key_pem key_password_command ca ssl_cipher_filter ssl_ciphersuites].freeze
        # Versions before 1.2 are always off, and Puma too reads the others only on JRuby.
        IGNORED = %w[no_tlsv1 no_tlsv1_1 keystore keystore_pass keystore-pass keystore_type keystore-type truststore
                     truststore_pass truststore-pass truststore_type truststore-type ssl_cipher_list cipher_suites
                     protocols].freeze
        NAMES = [*TEXTS, "verify_mode", "verification_flags", "reuse"].freeze
        VERIFY_MODE = Choice.new(:none, :peer, :force_peer)
        REUSE = /\A(?<size>\d{0,9})(?:, ?(?<seconds>\d{1,9}))?\z/

        def parse(given)
          given = given.reject { |_, value| trim(value).empty? }
          # @type var texts: untyped
          texts = given.slice(*TEXTS).to_h { |name, value| [name.to_sym, text(name, value)] }
          options = TlsOptions.new(**texts, verify_mode: VERIFY_MODE.parse(given["verify_mode"]) || :none,
                                            verification_flags: flags(given["verification_flags"]),
                                            reuse: reuse(given["reuse"]).freeze)
          check(options)
          options.freeze
        end

        private

        def text(name, value)
          raise Invalid, "has a NUL byte in `#{name}`. Remove it." if value.b.include?("\0")
          if %w[cert key ca].include?(name) && value.b.include?("-----BEGIN")
            raise Invalid, "has PEM text in `#{name}`, which takes a path. For text, use cert_pem and key_pem."
          end

          value.dup.freeze
        end

        def flags(names) = names && trim(names).upcase.scan(/[^\s,]+/).join(",").freeze

        def reuse(value)
          case trim(value).downcase
          when "", "off", "false" then [-1, 0]
          when "dflt", "on", "true" then [0, 0]
          else
            match = REUSE.match(trim(value)) || reject(value,
                                                       "is not a value for reuse. Use dflt, off or SIZE,SECONDS.")
            [match[:size].to_i, match[:seconds].to_i]
          end
        end

        def check(options)
          if (options.key || options.key_pem) && !(options.cert || options.cert_pem)
            raise Invalid, "has a key but no certificate. Add `cert`."
          end
          return if options.verify_mode == :none || options.ca

          raise Invalid, "has verify_mode #{options.verify_mode}, but nothing to verify clients against. Add `ca`."
        end
      end
    end
  end
end
