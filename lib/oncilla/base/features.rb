# frozen_string_literal: true

require_relative "errors"
require_relative "native"

module Oncilla
  # The libraries that the C core found when it was built.
  # @api private
  module Features
    def self.to_s
      "TLS: #{Native::OPENSSL || "not built"}; HTTP/2: #{Native::NGHTTP2&.then { "nghttp2 #{_1}" } || "not built"}"
    end

    def self.require_http2(source)
      return if Native::NGHTTP2

      raise ConfigError, "#{source}: this Oncilla was built without nghttp2, or with one too old to be safe. " \
                         "Install its headers (libnghttp2-dev on Debian), and run `gem pristine oncilla`."
    end
  end
end
