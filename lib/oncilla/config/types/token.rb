# frozen_string_literal: true

require_relative "type"

module Oncilla
  module Config
    module Types
      # A secret, which no message repeats. Blank or "none" gives false: no token is asked for.
      class Token < Type
        def placeholder = "TOKEN"

        def show(value) = value ? "(hidden)" : "none"

        def parse(value)
          return if value.nil?

          # Unlike `trim`, this leaves what is inside as it is, since a client must send the very same bytes.
          text = String.new(value.to_s, encoding: Encoding::UTF_8)
          text = text.gsub(/\A[[:space:]]+|[[:space:]]+\z/, "") if text.valid_encoding?
          unless text.valid_encoding? && !text.match?(/[[:cntrl:]]/)
            raise Invalid, "has a token with a control character, or with bytes that are not UTF-8. Use printable text."
          end

          ["", "none"].include?(text) ? false : text.freeze
        end
      end

      # A token for the figures alone. A blank one, as from an empty variable, counts as not given and opens nothing.
      class DataToken < Token
        def parse(value)
          token = super
          token if token || value.to_s.include?("none")
        end
      end
    end
  end
end
