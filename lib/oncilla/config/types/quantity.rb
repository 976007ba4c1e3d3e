# frozen_string_literal: true

require_relative "type"

module Oncilla
  module Config
    module Types
      # A number within bounds, with an optional unit. The upper bounds keep the native core's arithmetic in range.
      class Quantity < Type
        # Commas are left out, since "1,500" means different things in different countries.
        FORM = /\A(?<number>[-+]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)) *(?<unit>[a-z]*)\z/

        def initialize(min:, max:)
          super()
          @min = min
          @max = max
        end

        def bounds = "#{show(@min)} to #{show(@max)}"

        def parse(value)
          return if value.nil?

          amount = amount_of(trim(value).downcase) || reject(value, "is not #{expectation}.")
          amount.between?(@min, @max) ? amount : reject(value, "is out of range. Use #{bounds}.")
        end

        private

        def amount_of(text)
          number, unit = FORM.match(text)&.captures
          factor = factor_of(unit) if unit
          convert(number.to_r * factor.to_r) if number && factor
        end
      end

      # A whole number of things.
      class Count < Quantity
        def initialize(min: 0, max: 1_000_000) = super

        def placeholder = "COUNT"

        private

        def expectation = "a whole number. Use digits alone, from #{bounds}"

        def factor_of(unit) = (1 if unit.empty?)

        def convert(exact) = (exact.to_i if exact.denominator == 1)
      end

      # Bytes. K, KB, Ki and KiB all mean 1024, as they do in Rails and nginx.
      class Size < Quantity
        PREFIXES = ["", "k", "m", "g", "t", "p"].freeze
        UNIT = /\A(?:(?<prefix>[kmgtp])(?:i?b?)|b|bytes?|)\z/

        def initialize(min: 0, max: 1 << 50) = super

        def placeholder = "SIZE"

        def show(bytes)
          power = (1...PREFIXES.size).select { |n| bytes.positive? && (bytes % (1024**n)).zero? }.max
          power ? "#{bytes / (1024**power)}#{PREFIXES.fetch(power).upcase}iB" : bytes.to_s
        end

        private

        def expectation = "a size. Use bytes, or a number with a unit such as 64KiB, 512Mi or 1.5GB"

        def factor_of(unit)
          match = UNIT.match(unit)
          1 << (10 * PREFIXES.index(match[:prefix].to_s).to_i) if match
        end

        def convert(exact) = exact.floor
      end

      # Seconds: an Integer if they are whole, and otherwise a Float.
      class Duration < Quantity
        UNITS = {
          /\A(ms|msecs?|milliseconds?)\z/ => Rational(1, 1000),
          /\A(s|secs?|seconds?|)\z/ => 1,
          /\A(m|mins?|minutes?)\z/ => 60,
          /\A(h|hrs?|hours?)\z/ => 3600,
          /\A(d|days?)\z/ => 86_400
        }.freeze

        def initialize(min: 0.001, max: 365 * 86_400) = super

        def placeholder = "TIME"

        def show(seconds)
          return "#{(seconds * 1000).round}ms" unless seconds.integer?

          seconds.positive? && (seconds % 86_400).zero? ? "#{seconds / 86_400}d" : "#{seconds}s"
        end

        private

        def expectation = "a duration. Use seconds, or a number with a unit such as 500ms, 30s or 10min"

        def factor_of(unit) = UNITS.find { |form, _| form.match?(unit) }&.last

        def convert(exact) = exact.denominator == 1 ? exact.to_i : exact.to_f
      end

      # A part of a whole: 0.1 or 10%.
      class Share < Type
        LEAST = Rational(1, 1_000_000)

        def placeholder = "SHARE"

        def show(share) = format("%g%%", share * 100)

        def parse(value)
          return if value.nil?

          text = trim(value)
          number = Rational(text.delete_suffix("%").strip, exception: false)
          share = text.end_with?("%") ? number&./(100) : number
          share&.between?(LEAST, 1) ? share.to_f : reject(value, "is not a share. Use 0.1 or 10%, up to 1 or 100%.")
        end
      end

      # A file's mode: a number, or octal digits as chmod takes them.
      class Permissions < Type
        def placeholder = "MODE"

        def show(value) = format("%04o", value)

        def parse(value)
          return if value.nil?

          mode = value.is_a?(Integer) ? value : trim(value)[/\A(?:0o?)?([0-7]{3})\z/, 1]&.oct
          return mode if mode&.between?(0, 0o777)

          reject(value, "is not a set of permissions. Use octal with a leading zero, such as 0640.")
        end
      end
    end
  end
end
