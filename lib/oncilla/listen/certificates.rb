# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/native"
require_relative "../base/service"
require_relative "../os/exit_status"
require_relative "pem"

module Oncilla
  module Listen
    # The certificates of a server's ssl:// binds. Workers forked after a load share its keys for session tickets,
    # so a client resumes its session with any of them.
    # @api private
    class Certificates
      include Service

      # Far more than any chain, but an end to a path such as /dev/zero.
      LARGEST_FILE = 16 << 20
      CONVERSIONS = { "cert" => "x509", "ca" => "x509", "key" => "pkey" }.freeze

      def initialize(binds)
        @binds = binds.select { |bind| bind.is_a?(Config::Bind::Tcp) && bind.tls }
        @contexts = {}
      end

      # Reads them all afresh. If one is bad, raises BootError and keeps those it had.
      def load = @contexts = @binds.to_h { |bind| [bind, open_context(bind)] }
      alias start load
      alias check load

      # A bind that was rebuilt from an inherited socket is known only by its address.
      def fetch(bind)
        own, other = @binds.include?(bind) ? [bind] : @binds.select { |each| each.to_s == bind.to_s }
        raise BootError, "#{bind} has no certificate in this config. Restart the server." if own.nil? || other

        @contexts[own] ||= open_context(own)
      end

      private

      def open_context(bind)
        options = bind.tls or raise ArgumentError, "#{bind} is plain"
        certificates, key = identity(options)
        session_cache_size, session_seconds = options.reuse
        Native::Tls.open(certificates:, key:, key_password: password(options.key_password_command),
                         authorities: pem("ca", nil, options.ca), verify_mode: options.verify_mode,
                         session_cache_size:, session_seconds:,
                         verification_flags: options.verification_flags, ciphers: options.ssl_cipher_filter,
                         ciphersuites: options.ssl_ciphersuites)
      rescue BootError => e
        raise BootError, "cannot use TLS on #{bind}#{files_of(options)}: #{e.message}.", cause: nil
      end

      def files_of(options)
        paths = [options&.cert, options&.key, options&.ca].compact.uniq
        " with #{paths.join(", ")}" if paths.any?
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

      def read(name, path)
        File.binread(path, LARGEST_FILE).to_s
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
