# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/native"
require_relative "../os/exit_status"
require_relative "pem"

module Oncilla
  module Listen
    # One bind's TLS settings and certificates. The certificates can change while it serves, and its ticket keys stay.
    # @api private
    class TlsContext
      # Far more than any chain, but an end to a path such as /dev/zero.
      LARGEST_FILE = 16 << 20
      CONVERSIONS = { "cert" => "x509", "ca" => "x509", "key" => "pkey" }.freeze

      attr_reader :native

      # `others` are pairs of paths, for more certificates with their keys.
      def initialize(bind, others: [], http2: false)
        @bind = bind
        @options = bind.tls or raise ArgumentError, "#{bind} is plain"
        @sources = others.map { |cert, key| Config::TlsOptions.new(cert:, key:) }
        @sources.unshift(@options) if @options.cert || @options.cert_pem || others.empty?
        @seen = snapshot
        key_password = naming(@options) { password(@options.key_password_command) }
        @native = build(@sources.fetch(0), key_password, http2:)
        @native.present(@sources.map { |source| build(source, key_password) })
      end

      def files? = @sources.any?(&:cert)

      # Takes up files that have changed, and tells the log. If one is bad, those that it had go on serving.
      def renew(log)
        return if @seen == (@seen = snapshot)

        key_password = naming(@options) { password(@options.key_password_command) }
        @native.present(@sources.map { |source| build(source, key_password) })
        log.info("Loaded the renewed certificates of #{@bind}")
      rescue BootError => e
        log.warn("The former certificates stay: #{e.message}")
      end

      private

      # By content, since certbot moves links, and a copy can keep its size and time.
      def snapshot
        @sources.flat_map { |source| [source.cert, source.key] }.compact.map do |path|
          read("cert", path).hash
        rescue BootError
          nil
        end
      end

      def build(source, key_password, http2: false)
        naming(source) do
          certificates, key = identity(source)
          session_cache_size, session_seconds = @options.reuse
          Native::Tls.open(certificates:, key:, key_password:, http2:, session_cache_size:, session_seconds:,
                           authorities: pem("ca", nil, @options.ca), verify_mode: @options.verify_mode,
                           verification_flags: @options.verification_flags, ciphers: @options.ssl_cipher_filter,
                           ciphersuites: @options.ssl_ciphersuites)
        end
      end

      def naming(source)
        yield
      rescue BootError => e
        paths = [source.cert, source.key, @options.ca].compact.uniq
        files = " with #{paths.join(", ")}" if paths.any?
        raise BootError, "cannot use TLS on #{@bind}#{files}: #{e.message}.", cause: nil
      end

      def identity(options)
        certificates = pem("cert", options.cert_pem, options.cert) or return localhost_identity
        key = pem("key", options.key_pem, options.key)
        return [certificates, key || certificates] if key || certificates.include?("PRIVATE KEY-----")

        raise BootError, "there is no key. Add `key`"
      end

      def localhost_identity
        unless Object.const_defined?("Localhost::Authority")
          raise BootError, "there is no certificate. Add `cert` and `key`, or require the localhost gem"
        end

        authority = Object.const_get("Localhost::Authority").fetch
        [read("cert", authority.certificate_path), read("key", authority.key_path)]
      end

      def pem(name, text, path)
        text ||= path && read(name, path)
        return unless text

        blocks = Pem.tidy(text)
        raise BootError, "the #{name} is cut short: a BEGIN line has no END. Copy it again" if Pem.cut_short?(text)
        return blocks unless blocks.empty?

        raise BootError, "the #{name} is not in PEM form, with a BEGIN and an END line. " \
                         "If it is DER, convert it with `openssl #{CONVERSIONS[name]} -inform der`"
      end

      # Ruby allocates all that it is asked to read, and this runs at each look for a renewal.
      def read(name, path)
        File.binread(path, [File.size?(path), LARGEST_FILE].compact.min).to_s
      rescue SystemCallError => e
        raise BootError, "cannot read the #{name} file: #{SystemError.reason(e)}. Check its path and permissions"
      end

      # Neither the command nor what it prints is repeated, since either may hold the password.
      def password(command)
        return unless command

        output = IO.popen(command, in: File::NULL, err: File::NULL, &:read).to_s.b.chomp
        status = $? # rubocop:disable Style/SpecialGlobalVars -- English is a gem
        return output.delete("\0") if status&.success?

        raise BootError, "key_password_command #{ExitStatus.describe(status)}. Run it by hand to see why"
      rescue SystemCallError => e
        raise BootError, "key_password_command cannot run: #{SystemError.reason(e)}. Check the command"
      end
    end
  end
end
