# frozen_string_literal: true

require_relative "keys"

module Oncilla
  module Config
    # A config file's `@options`: what the files have set so far, under Puma's keys. Writing to the key of a setting
    # sets it. Any other key is kept for plugins.
    # @api private
    class FileOptions
      def initialize(file, layer)
        @file = file
        @layer = layer
      end

      def [](key) = to_h[key]

      def fetch(...) = to_h.fetch(...)

      def dig(...) = to_h.dig(...)

      def key?(key) = to_h.key?(key)

      def []=(key, value)
        option = OPTIONS.settings[PumaKeys.setting(key)]
        option ? replace(option, value) : @layer.extras.store(key, value)
      end

      def merge!(other) = tap { other.each { |key, value| self[key] = value } }

      def delete(key) = self[key].tap { @layer.clear(PumaKeys.setting(key)) || @layer.extras.delete(key) }

      def to_h
        given = OPTIONS.settings.filter_map do |name, option|
          values = @layer.entries(name).map(&:value)
          winner = option.repeat == :first ? values.first : values.last
          [PumaKeys.key(name), PumaKeys.value(name, option.list? ? values.flatten : winner)] unless values.empty?
        end
        given.to_h.merge(@layer.extras)
      end

      private

      def replace(option, value)
        @layer.clear(option.setting || option.name)
        return unless value || can_be_off?(option.type)

        items = option.list? ? Array(value) : [value]
        items.each { |item| @layer.set_loosely(option.name, item, source: @file.position) }
      end

      # To any other setting, nil and false mean that it is not set.
      def can_be_off?(type) = type.is_a?(Types::Switch) || type.is_a?(Types::Optional)
    end
  end
end
