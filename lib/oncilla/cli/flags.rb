# frozen_string_literal: true

require "optparse"

module Oncilla
  module CLI
    # What the commands share in reading their arguments.
    # @api private
    module Flags
      # OptionParser cannot match text that is not valid in its encoding.
      def self.matchable(argv) = argv.map { |argument| argument.valid_encoding? ? argument : argument.b }
    end
  end
end
