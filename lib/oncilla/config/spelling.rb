# frozen_string_literal: true

require "did_you_mean"

module Oncilla
  module Config
    # Finds what a mistyped name was meant to be.
    # @api private
    module Spelling
      def self.nearest(word, names)
        DidYouMean::SpellChecker.new(dictionary: names.map(&:to_s)).correct(word.to_s).first
      end

      def self.suggestion(word, names) = nearest(word, names)&.then { |name| "Did you mean `#{name}`?" }
    end
  end
end
