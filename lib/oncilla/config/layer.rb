# frozen_string_literal: true

require_relative "options"
require_relative "puma/values"

module Oncilla
  module Config
    # What one source of settings says, such as the flags or a config file, and where it says each thing.
    class Layer
      # A parsed value, and its place for messages: "config/puma.rb:4", "--port" or "ONCILLA_PORT".
      # Code that has to tell sources apart goes by the kind.
      # @api private
      Entry = Struct.new(:value, :source, :kind)

      # @api private
      attr_reader :warnings

      # What a config file keeps in `@options` under keys that are no settings.
      # @api private
      attr_reader :extras

      # The kind is :flag for what a command line or a program passes in. Oncilla's own layers are
      # :variable, :file, :puma_variable and :puma_default.
      def initialize(kind = :flag)
        @kind = kind
        @entries = {}
        @warnings = []
        @extras = {}
      end

      # Takes the arguments of the option with this name. Raises ConfigError if they are wrong.
      def set(name, *arguments, source:)
        option = OPTIONS.fetch(name)
        if option.keywords.any? && arguments.last.is_a?(Hash)
          arguments.concat(set_keywords(option, arguments.pop,
                                        source))
        end
        option.read(arguments).each do |setting, value|
          (@entries[setting] ||= []) << Entry.new(value, -source, @kind)
        end
        self
      rescue Types::Invalid => e
        # A flag or a variable names its option already.
        subject = source.b.downcase.tr("-", "_").end_with?(name.to_s) ? source : "#{source}: #{name}"
        raise ConfigError, "#{subject} #{e.message}", cause: nil
      end

      # As `set`, but also takes the odd arguments that Puma does.
      # @api private
      def set_loosely(name, *arguments, source:)
        values = PumaValues.new { |text| warnings << "#{source}: #{text}" }
        set(name, *values.rewrite(OPTIONS.fetch(name).name, arguments), source:)
      end

      # @api private
      def clear(setting) = @entries.delete(setting)

      # Adds a warning, unless another place has given the same.
      # @api private
      def warn_once(text, source:)
        warnings << "#{source}: #{text}" if warnings.none? { |earlier| earlier.end_with?(text) }
        nil
      end

      # @api private
      def entries(setting) = @entries.fetch(setting, [])

      private

      # Returns the arguments that are left for the type.
      def set_keywords(option, given, source)
        given.filter_map do |keyword, value|
          name = option.keywords.fetch(keyword.to_sym) do
            raise Types::Invalid, "has no keyword `#{keyword}:`. Use #{option.keywords.keys.join(": or ")}:."
          end
          next { keyword.to_sym => value } unless name

          set(name, value, source:)
          nil
        end
      end
    end
  end
end
