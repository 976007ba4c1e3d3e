# frozen_string_literal: true

require_relative "layer"
require_relative "loaded_plugins"
require_relative "puma/options"

module Oncilla
  module Config
    # The outcome of all layers, with a reader for each setting. Sizes are bytes and durations are seconds.
    # It is frozen throughout, except for the user's own application and hooks.
    class Settings
      USUAL_DATA_RATE = 128
      private_constant :USUAL_DATA_RATE

      # The paths of the config files that were read, and the lines to warn about at boot.
      attr_reader :files, :warnings

      # @api private
      attr_reader :loaded_plugins

      # The layers come strongest first.
      # @api private
      def initialize(layers, files: [], warnings: [], loaded_plugins: LoadedPlugins.new)
        @loaded_plugins = loaded_plugins
        @entries = OPTIONS.settings.to_h { |name, option| [name, resolve(name, option, layers).freeze] }.freeze
        @extras = layers.reverse.map(&:extras).reduce({}, :merge).freeze
        @files = files.map(&:-@).freeze
        @warnings = warnings.map(&:-@).freeze
        freeze
      end

      OPTIONS.settings.each_key do |name|
        define_method(name) do
          # @type self: Settings
          @entries.fetch(name).value
        end
      end

      # Where a setting comes from, such as "config/puma.rb:4", "--threads" or "the default".
      def source(name) = @entries.fetch(name).source

      # The kind of that source: a Layer's, or :default.
      # @api private
      def source_kind(name) = @entries.fetch(name).kind

      def default?(name) = source_kind(name) == :default

      def cluster? = workers.positive?

      # Whether the master loads the application. One that was handed over as an object is loaded already.
      def preload? = !app.nil? || (default?(:preload) ? !fork_worker.nil? || (workers > 1 && !prune_bundler) : preload)

      # The counts of requests after which a worker becomes the template, or nil if none ever may.
      # @api private
      def refork_thresholds
        return unless cluster?

        default?(:refork_after) ? mold_worker || fork_worker : (refork_after if refork_after.any?)
      end

      # @api private
      def templates? = cluster? && (warm_up.any? || !refork_thresholds.nil?)

      # @api private
      def packed_proxies = (Types::Networks.pack(trusted_proxies) unless default?(:trusted_proxies))

      # @api private
      def data_rate_floor = default?(:min_data_rate) ? (USUAL_DATA_RATE if client_connection_limit) : min_data_rate

      # A server whose environment nobody has named may well be in production.
      # @api private
      def surely_development? = environment == "development" && !default?(:environment)

      # A new Hash of the settings under Puma's keys, with whatever else the files have put in `@options`.
      # @api private
      def puma_options
        own = @entries.to_h { |name, entry| [PumaKeys.key(name), PumaKeys.value(name, entry.value)] }
        own.merge(@extras, preload_app: preload?)
      end

      # A copy in which one setting has another value, from the same source.
      # @api private
      def with(name, value) = dup.replace_entry(name, Layer::Entry.new(value, source(name), source_kind(name)))

      protected

      def replace_entry(name, entry)
        @entries = @entries.merge(name => entry.freeze).freeze
        freeze
      end

      private

      def resolve(name, option, layers)
        given = layers.map { |layer| layer.entries(name) }.reject(&:empty?)
        entries = option.repeat == :all ? given.reverse.flatten(1) : given.first
        return default_entry(option) if entries.nil? || entries.empty?
        return entries.fetch(option.repeat == :first ? 0 : -1) unless option.list?

        last = entries.fetch(-1)
        Layer::Entry.new(entries.flat_map(&:value).freeze, last.source, last.kind)
      end

      def default_entry(option)
        value = option.list? ? [option.default].flatten.compact.freeze : option.default
        Layer::Entry.new(value, "the default", :default)
      end
    end
  end
end
