# frozen_string_literal: true

require "optparse"

require_relative "../base/errors"
require_relative "../config/spelling"

module Oncilla
  module CLI
    # Reads the arguments of any command, and words its mistakes.
    # @api private
    module Flags
      # Returns the words that are no flags. No message repeats a flag's value, which may be a token.
      def self.parse(parser, argv, command:, into: nil)
        # OptionParser cannot match text that is not valid in its encoding.
        parser.permute(argv.map { |argument| argument.valid_encoding? ? argument : argument.b }, into:)
      rescue OptionParser::ParseError => e
        flag = e.args.first.to_s.b[/[^=]*/].to_s
        known = parser.candidate("--").map { |form| form.sub("[no-]", "") }
        nearest = Config::Spelling.nearest(flag, known) if e.is_a?(OptionParser::InvalidOption)
        raise ConfigError, "#{e.reason}: #{flag}. #{nearest ? "Did you mean #{nearest}?" : "See `#{command} --help`."}"
      end
    end
  end
end
