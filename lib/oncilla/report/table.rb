# frozen_string_literal: true

require_relative "../base/format"

module Oncilla
  module Report
    # Rows of text, each of which starts with its name. The terminal and the page show the same ones.
    # @api private
    class Table
      attr_reader :title, :headings, :rows

      def initialize(title, headings, rows)
        @title = title
        @headings = headings
        @rows = rows
      end

      def to_s
        head, *body = Format.columns([headings, *rows]).map { |line| " #{line}" }
        [title, head, "-" * (head.to_s.size + 1), *body].join("\n")
      end
    end
  end
end
