# frozen_string_literal: true

require "date"

module Oncilla
  module Report
    # Undoes what a log collector does to a line that it parses and writes again: a time in another zone or
    # precision, and a count with a decimal point.
    # @api private
    module Normalizer
      COUNTS = %i[status worker workers threads].freeze
      # A time without a zone could be in any, so it is not among these.
      ZONED_TIME = /\A\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)\z/

      class << self
        # Returns the fields as the server wrote them. What cannot be converted stays as it is.
        def call(fields) = fields.merge(fields.slice(*COUNTS).transform_values { count(_1) }, time: time(fields[:time]))

        private

        def count(value) = value.is_a?(Float) && (value % 1).zero? ? value.to_i : value

        def time(text)
          return text unless text.is_a?(String) && text.ascii_only? && ZONED_TIME.match?(text)

          DateTime.iso8601(text.sub(" ", "T")).new_offset("+00:00").strftime("%FT%T.%LZ")
        rescue ArgumentError
          text
        end
      end
    end
  end
end
