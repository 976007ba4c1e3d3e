# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/service"
require_relative "tls_context"

module Oncilla
  module Listen
    # The certificates of a server's ssl:// binds. Workers forked after a load share its keys for session tickets,
    # so a client resumes its session with any of them.
    # @api private
    class Certificates
      include Service

      # `options` are those of each TlsContext.
      def initialize(binds, **options)
        @options = options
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

      def open_context(bind) = TlsContext.new(bind, **@options)
    end
  end
end
