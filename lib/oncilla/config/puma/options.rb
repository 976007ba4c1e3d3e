# frozen_string_literal: true

require_relative "../options"

module Oncilla
  module Config
    # Translates between settings and the Hash of options that Puma shows to config files, plugins and apps.
    # @api private
    module PumaKeys
      RENAMED = { preload_app: :preload, restart_cmd: :restart_command,
                  mutate_stdout_and_stderr_to_sync_on_write: :sync_output }.freeze

      class << self
        def setting(key) = RENAMED.fetch(key, key)

        def key(setting) = RENAMED.key(setting) || setting

        # Puma keeps addresses as text.
        def value(setting, value) = setting == :binds ? value.map(&:to_s).freeze : value
      end
    end

    # Stands for Puma's configuration object: `puma.config` in the env, and `@config` in a config file.
    # @api private
    class PumaConfig
      # The block gives the settings.
      def initialize(&settings)
        @settings = settings
        freeze
      end

      def options = @settings.call.puma_options
      alias final_options options

      def environment = @settings.call.environment

      def rackup = @settings.call.rackup

      # Error pages print the env, and the options hold secrets.
      def inspect = "#<#{self.class}>"
    end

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
