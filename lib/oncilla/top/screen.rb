# frozen_string_literal: true

require "io/console"

module Oncilla
  module Top
    # The terminal, while the live view has it.
    # @api private
    class Screen
      # The alternate screen, no cursor, and no wrapping of long lines.
      ENTER = "\e[?1049h\e[?25l\e[?7l"
      LEAVE = "\e[?7h\e[?25h\e[?1049l"
      USUAL_ROWS = 24
      USUAL_COLUMNS = 80
      KEY = /\e[\[O][0-9;]*[@-~]|./mn

      attr_reader :input

      def initialize(input, output)
        @input = input
        @output = output
      end

      # Leaves the terminal as it was, however the block ends.
      def open
        @input.raw do
          @output.write(ENTER)
          yield
        ensure
          @output.write(LEAVE)
          @output.flush
        end
      end

      # The rows above the footer, and the columns. Some terminals, such as a container's at first, report no size.
      def size
        rows, columns = @output.winsize
        rows.positive? && columns.positive? ? [rows - 1, columns] : [USUAL_ROWS - 1, USUAL_COLUMNS]
      end

      def keys = @input.readpartial(1024).b.scan(KEY)

      # The footer takes the last row. It and the line at `marked` are shown in reverse.
      def draw(lines, footer:, marked: nil)
        rows, columns = size
        shown = Array.new(rows) { |row| paint(lines.fetch(row, ""), columns, row == marked) }
        @output.write("\e[H#{[*shown, paint(footer, columns, true)].join("\r\n")}")
        @output.flush
      end

      private

      def paint(line, columns, reverse)
        text = line[0, columns].to_s
        reverse ? "\e[2K\e[7m#{text.ljust(columns)}\e[m" : "\e[2K#{text}"
      end
    end
  end
end
