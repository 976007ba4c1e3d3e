# frozen_string_literal: true

require_relative "../../base/errors"

module Oncilla
  module Config
    # The kinds of value that options take.
    # @api private
    module Types
      # Says what is wrong with a value. Whoever knows the option and its source adds those.
      class Invalid < ConfigError; end

      # Runs the block, and names the place, such as a flag, in any complaint.
      def self.at(place)
        yield
      rescue Invalid => e
        raise Invalid, "#{place}: #{e.message}"
      end

      # A type's `parse` takes the arguments of a DSL call, or the text of a flag or variable. It returns a
      # frozen value, or nil to leave the setting alone, as `environment ENV["UNSET"]` does.
      class Type
        # Stands for the value in --help. Without one, the option has no flag and no variable.
        attr_reader :placeholder

        def initialize(placeholder = nil)
          @placeholder = placeholder
        end

        # How many arguments `parse` takes. A block counts as one.
        def arity
          kinds = parameters.map(&:first)
          kinds.count(:req)..(kinds.size unless kinds.include?(:rest))
        end

        # Whether its flag stands alone, with no value.
        def switch? = placeholder == "BOOLEAN"

        # The value as a user would write it.
        def show(value) = value.to_s

        # The values in a variable that lists several.
        def split(text) = text.split(",")

        private

        def parameters = method(:parse).parameters

        # Pasted text brings no-break spaces with it.
        def trim(value) = String.new(value.to_s, encoding: Encoding::UTF_8).scrub.gsub(/[[:space:]]/, " ").strip

        def reject(value, problem) = raise(Invalid, "#{value.inspect} #{problem}")
      end
    end
  end
end
