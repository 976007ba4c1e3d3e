# frozen_string_literal: true

require_relative "config_file"
require_relative "loaded_plugins"
require_relative "rules"
require_relative "settings"
require_relative "thread_ceiling"
require_relative "variables"

module Oncilla
  module Config
    # Finds the config files, and stacks every source of settings in order of strength.
    # @api private
    class Loader
      OWN_FILE = "config/oncilla.rb"

      def initialize(files:, env:, flags:, defaults:)
        @named_files = files&.map { |path| config_file(path.to_s) }
        @variables = Variables.new(env)
        @plugins = LoadedPlugins.new
        @own_layer = Layer.new(:file)
        @puma_layer = Layer.new(:file)
        @layers = [flags, @variables.oncilla_layer, @own_layer, @puma_layer, @variables.puma_layer, defaults]
      end

      def settings
        plugin_sources = load_named_plugins
        # Oncilla's file runs first because it may set the environment, which picks Puma's file.
        files = own_files.each { |file| file.load_into(@own_layer, @plugins) } +
                puma_files.each { |file| file.load_into(@puma_layer, @plugins) }
        run_mode_blocks(plugin_sources + files)
        @layers << puma_defaults if files.empty? || files.any?(&:puma?)
        warnings = @variables.warnings + @layers.flat_map(&:warnings)
        Settings.new(@layers, files: files.map(&:path), warnings:, loaded_plugins: @plugins.freeze)
                .tap { |result| Rules.new(result).enforce }
      end

      # For a reader that has had to stop halfway. The layers come strongest first.
      attr_reader :layers

      def paths = (own_files + puma_files).map(&:path)

      private

      # Those of flags and variables come first, so that the files can call the methods that they add.
      def load_named_plugins
        @layers.flat_map do |layer|
          layer.entries(:plugins).dup.map do |entry|
            config_file(entry.source).tap { |source| source.load_plugin(entry.value, layer, @plugins) }
          end
        end
      end

      # An app that moves over must not meet more threads than it had.
      def puma_defaults
        Layer.new(:puma_default).set(:max_threads, ThreadCeiling::PUMA_DEFAULT, source: "Puma's default")
      end

      def run_mode_blocks(files)
        workers = Settings.new(@layers).workers
        mode = workers.zero? ? :single : :cluster
        files.each { |file| file.run_deferred(mode) }
        after = Settings.new(@layers)
        return if after.workers == workers

        raise ConfigError, "#{after.source(:workers)}: a `#{mode}` block cannot change `workers`. Set it outside."
      end

      # Deployments start with `-C config/puma.rb`, and that must not hide Oncilla's own file.
      def own_files
        named = @named_files
        named.nil? || (named.any? && named.all?(&:puma?)) ? first_of(OWN_FILE) : named.reject(&:puma?)
      end

      def puma_files
        @named_files&.select(&:puma?) ||
          first_of("config/puma/#{Settings.new(@layers).environment}.rb", "config/puma.rb")
      end

      def first_of(*paths) = paths.select { |path| File.file?(path) }.take(1).map { |path| config_file(path) }

      def config_file(path) = ConfigFile.new(path) { Settings.new(@layers) }
    end
  end
end
