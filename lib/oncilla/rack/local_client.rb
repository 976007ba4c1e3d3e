# frozen_string_literal: true

module Oncilla
  module Rack
    # Tells a developer's own browser from any other client. A proxy on this machine connects from loopback too, but
    # gives itself away by a header, by HTTP/1.0, or by the public name in Host.
    # @api private
    module LocalClient
      LOOPBACK = /\A(127(\.\d+){3}|::1)\z/
      LOCAL_NAME = /\A(([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])\z/i
      PROXY_HEADER = /\AHTTP_(VIA\z|.*(FORWARDED|_IP\z)|X_REQUEST_START\z)/

      # Ask before the app, or a setting, has changed the env.
      def self.match?(env)
        LOOPBACK.match?(env["REMOTE_ADDR"]) && LOCAL_NAME.match?(env["SERVER_NAME"]) &&
          env["SERVER_PROTOCOL"] == "HTTP/1.1" && env.keys.none?(PROXY_HEADER)
      end
    end
  end
end
