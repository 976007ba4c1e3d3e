# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../compat"
require_relative "spelling"

module Oncilla
  module Config
    # The plugins that a configuration names, and the methods that they add to it.
    # @api private
    class LoadedPlugins
      # systemd is notified whenever it listens, so its name only has to be known.
      BUILT_IN = %w[systemd tmp_restart].freeze

      # The instance is nil for a built-in one.
      Entry = Struct.new(:name, :instance, :source)

      def initialize
        @entries = {}
      end

      def to_a = @entries.values

      def freeze
        @entries.freeze
        super
      end

      # Loads a plugin and lets it configure, once however often it is named.
      def add(name, dsl, source:)
        return if @entries.key?(name)

        instance = find(name, source).new unless BUILT_IN.include?(name)
        @entries[name] = Entry.new(name, instance, source).freeze
        instance.config(dsl) if instance.respond_to?(:config)
      end

      # Whether a gem has added this method by reopening Puma::DSL.
      def method?(name)
        return false unless defined?(::Puma::DSL) && ::Puma::DSL.public_method_defined?(name)

        method = ::Puma::DSL.instance_method(name)
        method.owner != Kernel && !method.source_location&.first&.match?(%r{/(lib|compat)/puma/dsl\.rb\z})
      end

      # The object that such a method runs in. Its other calls go to the given DSL, and never to the real Puma's.
      def receiver_for(dsl, options)
        receiver = ::Puma::DSL.allocate
        receiver.instance_variable_set(:@options, options)
        dsl.public_methods(false).each { |name| receiver.define_singleton_method(name, &dsl.method(name)) }
        receiver
      end

      private

      def find(name, source)
        Compat.load_plugin_api
        require "puma/plugin/#{name}" unless registered(name)
        registered(name) or raise ConfigError, "#{source}: puma/plugin/#{name}.rb defines no plugin. " \
                                               "It must call Puma::Plugin.create."
      rescue LoadError => e
        raise unless e.path == "puma/plugin/#{name}"

        raise ConfigError, "#{source}: there is no plugin `#{name}`. #{remedy(name)}"
      end

      # Puma's own registry raises in place of nil, and does not tell why a file failed to load.
      def registered(name)
        ::Puma::Plugins.find(name)
      rescue ::Puma::UnknownPlugin
        nil
      end

      def remedy(name)
        known = BUILT_IN + Gem.find_files("puma/plugin/*.rb").map { |path| File.basename(path, ".rb") }
        Spelling.suggestion(name, known) || "Add the gem that has puma/plugin/#{name}.rb to the Gemfile."
      end
    end
  end
end
