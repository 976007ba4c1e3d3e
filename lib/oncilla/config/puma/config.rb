# frozen_string_literal: true

module Oncilla
  module Config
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
  end
end
