# frozen_string_literal: true

require_relative "options"

module Oncilla
  module Config
    # The settings as lines of text, each with its value and source. No secret is among them.
    # @api private
    class Listing
      SECRET = /token|password|secret/
      VALUE_WIDTH = 24

      def initialize(settings)
        @settings = settings
        @name_width = OPTIONS.settings.keys.map(&:size).max.to_i
      end

      # Those that some source has set.
      def given = lines(OPTIONS.settings.keys.reject { |name| @settings.default?(name) })

      def defaults = lines(OPTIONS.settings.keys.select { |name| @settings.default?(name) })

      private

      def lines(names)
        names.map do |name|
          "  #{name.to_s.ljust(@name_width)}  #{show(name).ljust(VALUE_WIDTH)}  #{@settings.source(name)}"
        end
      end

      def show(name)
        option = OPTIONS.settings.fetch(name)
        value = name == :preload ? @settings.preload? : @settings.public_send(name)
        # @type var values: untyped
        values = option.list? ? value : [value].compact
        return "none" if values.empty?

        value && SECRET.match?(name) ? "(hidden)" : show_values(option.type, values)
      end

      def show_values(type, values)
        case type
        when Types::Callable then values.one? ? "a block" : "#{values.size} blocks"
        when Types::RequestPaths, Types::Replays, Types::List then type.show(values)
        else values.map { |value| type.show(value) }.join(", ")
        end
      end
    end
  end
end
