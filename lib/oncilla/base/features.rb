# frozen_string_literal: true

require_relative "errors"

module Oncilla
  # The libraries that the C core found when it was built. Only asking loads the core.
  # @api private
  module Features
    def self.to_s
      require_relative "native"
      http2 = Native::NGHTTP2 ? "nghttp2 #{Native::NGHTTP2}" : "not built"
      "TLS: #{Native::OPENSSL || "not built"}; HTTP/2: #{http2}"
    end

    def self.require_http2(source)
      require_relative "native"
      return if Native::NGHTTP2

      raise ConfigError, "#{source}: this Oncilla was built without nghttp2, or with one too old to be safe. " \
                         "Install its headers (libnghttp2-dev on Debian), and run `gem pristine oncilla`."
    end
  end
end
