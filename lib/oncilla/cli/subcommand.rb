# frozen_string_literal: true

require "json"

require_relative "../config/types/quantity"
require_relative "../version"
require_relative "flags"

module Oncilla
  module CLI
    # What `oncilla report`, `advise`, `top` and `bench` have in common. Each gives a USAGE, adds its flags in
    # `define_flags`, and does its work in `perform`, which gets the words that are no flags.
    # @api private
    class Subcommand
      def initialize(argv, out:, err:, env: ENV, input: $stdin)
        @argv = argv
        @env = env
        @out = out
        @err = err
        @input = input
        @options = {}
      end

      # Returns the exit status, or raises an Oncilla::Error.
      def run
        parser = OptionParser.new(self.class.const_get(:USAGE), 30, "  ")
        parser.version = VERSION
        parser.on("-h", "--help", "Print this help")
        define_flags(parser)
        words = parse(parser)
        @options[:help] ? @out.write(parser.help) : perform(words)
        0
      rescue Errno::EPIPE
        0 # The reader, such as `head`, has had enough.
      end

      private

      # @options gets each flag's value, under the flag's name.
      def parse(parser)
        Flags.parse(parser, @argv, command: self.class.const_get(:USAGE)[/oncilla \w+/], into: @options)
      end

      def typed_flag(parser, form, type, summary)
        parser.on(form, summary) { |text| Config::Types.at(form[/\S+/]) { type.parse(text) } }
      end

      def json(value) = "#{JSON.pretty_generate(value)}\n"
    end
  end
end
