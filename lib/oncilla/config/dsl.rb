# frozen_string_literal: true

require_relative "options"
require_relative "puma/methods"
require_relative "puma/options"
require_relative "spelling"

module Oncilla
  module Config
    # The object that a config file runs in. It has a method for each option, and nothing else to collide with.
    # @api private
    class DSL
      # The file and layer go by long names because a config file's own instance variables land here too.
      def initialize(file, layer, plugins)
        @oncilla_plugins = plugins
        @oncilla_file = file
        @oncilla_layer = layer
        @options = FileOptions.new(file, layer)
        @config = PumaConfig.new { file.settings_so_far }
      end

      OPTIONS.each do |option|
        ([option.name, *option.aliases] - %i[port plugin]).each do |name|
          define_method(name) do |*arguments, &block|
            # @type self: DSL
            # A `do` block that was meant for an argument's call lands here, and Puma passes over it.
            arguments << block if block && option.type.is_a?(Types::Callable)
            @oncilla_layer.set_loosely(name, *arguments, source: @oncilla_file.position)
            nil
          end
        end
      end

      PumaMethods::IGNORED.each_key do |name|
        define_method(name) do |*|
          # @type self: DSL
          @oncilla_layer.warn_once(PumaMethods.warning(name), source: @oncilla_file.position)
        end
      end

      def port(*arguments)
        number, host = arguments
        arguments = [number, host || default_host] if arguments.size.between?(1, 2)
        @oncilla_layer.set(:port, *arguments, source: @oncilla_file.position)
        nil
      end

      def set_default_host(host) = @options[:default_host] = host # rubocop:disable Naming/AccessorMethodName

      # `rails server` brings a default of its own.
      def default_host
        get(:default_host) || @oncilla_file.settings_so_far.puma_options[:default_host] || Bind.default_host
      end

      def get(key, default = nil) = @options[key.to_sym] || default

      def inject(&) = instance_eval(&)

      def _load_from(path) = path && @oncilla_file.include(path, self)

      # A plugin loads at once, since the next line may call a method that it adds.
      def plugin(*arguments)
        @oncilla_layer.set(:plugin, *arguments, source: @oncilla_file.position)
        @oncilla_layer.entries(:plugins).each { |entry| @oncilla_plugins.add(entry.value, self, source: entry.source) }
        nil
      end

      def clear_binds! = @oncilla_layer.clear(:binds)

      def single(&block) = @oncilla_file.defer(:single, block)

      def cluster(&block) = @oncilla_file.defer(:cluster, block)

      def inspect = "#<config file #{@oncilla_file.path}>"

      private

      def method_missing(name, ...)
        return @oncilla_plugins.receiver_for(self, @options).public_send(name, ...) if @oncilla_plugins.method?(name)

        remedy = Spelling.suggestion(name, DSL.public_instance_methods(false)) || "`oncilla --help` lists them."
        raise ConfigError, "#{@oncilla_file.position}: `#{name}` is not a setting. #{remedy}"
      end

      def respond_to_missing?(name, *) = @oncilla_plugins.method?(name)
    end
  end
end
