# frozen_string_literal: true

require_relative "type"

module Oncilla
  module Config
    module Types
      # A value of another type, or a word that stands for one, such as `auto`.
      class Words < Type
        attr_reader :type, :named

        # words:: the value of each word, or a lambda that gives it
        # named:: how the reference page and error messages name the words, if they do
        def initialize(type, words, named: nil, placeholder: type.placeholder)
          super(placeholder)
          @type = type
          @words = words
          @named = named
        end

        def show(value) = value.is_a?(Symbol) ? value.to_s : @type.show(value)

        def parse(value)
          return if value.nil?

          meaning = @words.fetch(trim(value).delete_prefix(":").downcase) { return @type.parse(value) }
          meaning.is_a?(Proc) ? meaning.call : meaning
        rescue Invalid => e
          raise Invalid, "#{e.message}#{" Or give #{@named}." if @named}"
        end
      end

      # A value of another type, or false for off. A stronger layer can so undo what a weaker one sets.
      class Optional < Words
        OFF = %w[off false no none 0].to_h { |word| [word, false] }.freeze

        def initialize(type) = super(type, OFF, named: "off")

        def show(value) = value ? super : "off"
      end
    end
  end
end
