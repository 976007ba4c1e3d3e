# frozen_string_literal: true

require_relative "types/type"

module Oncilla
  module Config
    # One row of the table of options: a DSL method, a flag and a variable, and the setting that they fill.
    # @api private
    class Option
      attr_reader :name, :type, :summary, :setting, :repeat, :short, :aliases, :puma_variables, :keywords, :note

      # setting::        the reader on Settings; nil for a shorthand, whose type returns a Hash of other settings
      # default::        as a user would write it, or a lambda that gives that
      # repeat::         what several values come to: the :last or the :first of the strongest layer,
      #                  that layer's whole :list, or :all of every layer, weakest first
      # short::          a one-letter flag
      # aliases::        more names for the DSL method
      # puma_variables:: the first of these that is set counts, below the config files
      # keywords::       those that the DSL method takes, each with the option that it sets, or nil for the type's own
      # note::           more for the reference page; it must describe a default that is a lambda
      def initialize(name, type, summary, setting: name, default: nil, repeat: :last, short: nil, aliases: [],
                     puma_variables: [], keywords: {}, note: nil)
        @name = name
        @type = type
        @summary = summary
        @setting = setting
        @default = default
        @repeat = repeat
        @short = short
        @aliases = aliases
        @puma_variables = puma_variables
        @keywords = keywords
        @note = note
        freeze
      end

      def flag = ("--#{name.to_s.tr("_", "-")}" if type.placeholder)

      def variable = ("ONCILLA_#{name.upcase}" if type.placeholder)

      def list? = %i[list all].include?(repeat)

      def default
        written = @default.is_a?(Proc) ? @default.call : @default
        type.parse(written) unless written.nil?
      end

      # The default in words, unless there is none or it depends on the machine.
      def shown_default = (type.show(default) unless @default.nil? || @default.is_a?(Proc))

      # Returns the settings that these arguments give, by name.
      def read(arguments)
        unless type.arity.cover?(arguments.size)
          expected = type.arity.end ? type.arity.to_a.join(" or ") : "#{type.arity.begin} or more"
          raise Types::Invalid, "got #{arguments.size} values. Give it #{expected}."
        end

        value = type.parse(*arguments)
        (key = setting) ? { key => value }.compact : value
      end
    end

    # A list of options under headings, with the few words needed to write one down.
    # @api private
    class Table
      include Enumerable

      attr_reader :sections

      def initialize(&)
        @sections = {}
        instance_eval(&)
        @sections.each_value(&:freeze).freeze
        freeze
      end

      def each(&) = sections.values.flatten.each(&)

      # The option with this name or alias, or nil.
      def [](name) = find { |option| option.name == name || option.aliases.include?(name) }

      def fetch(name) = self[name] || raise(KeyError, "no option is named #{name.inspect}")

      # The options that have a reader on Settings, by that reader's name.
      def settings = filter_map { |option| (setting = option.setting) && [setting, option] }.to_h

      private

      def section(title) = @sections[title] = []

      def option(name, type, summary, **details)
        sections.values.fetch(-1) << Option.new(name, type, summary, **details)
      end
    end
  end
end
