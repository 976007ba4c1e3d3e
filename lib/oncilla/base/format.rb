# frozen_string_literal: true

module Oncilla
  # Formats figures, tables and prose for people to read, in the log and in the commands' output.
  # @api private
  module Format
    # Controls, line separators, and the invisible marks that reorder or hide text.
    UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/
    # Stands for a figure that nothing measured.
    NONE = "-"

    FRAME = /\A\s+(from )?\S+:\d+(:in |\z)|\A\s+\.\.\. \d+ levels/
    ERROR_LINE = /\AError\b|\([\w:]*(Error|Exception|NotFound)\)\z/
    ERROR_LINES = 20

    class << self
      # The part of a program's output that says why it failed: from its first error on, or else its end.
      # Each backtrace is cut to its first two frames.
      def error_in(output)
        runs = output.b.lines(chomp: true).chunk { |line| FRAME.match?(line) }
        lines = runs.flat_map { |frames, run| frames ? run.take(2) : run }
        first = lines.index { |line| ERROR_LINE.match?(line) }
        (first ? lines.drop(first).take(ERROR_LINES) : lines.last(ERROR_LINES))
          .map { |line| printable(line.tr("\t", " ")) }.join("\n")
      end

      # Makes a client's bytes safe to show.
      def printable(bytes, unprintable = UNPRINTABLE)
        String.new(bytes.to_s, encoding: Encoding::UTF_8)
              .scrub { |invalid| invalid.b.dump.delete('"') }
              .gsub(unprintable) { |character| character.dump.delete('"') }
      end

      # One line for each row. The columns in `left` are aligned to the left, and the others to the right.
      def columns(rows, left: [0], gap: "  ")
        widths = rows.transpose.map { |column| column.map { |cell| cell.to_s.size }.max.to_i }
        rows.map do |row|
          cells = widths.map.with_index { |width, at| format("%*s", left.include?(at) ? -width : width, row[at]) }
          cells.join(gap).rstrip
        end
      end

      def wrap(text) = text.gsub(/(.{1,100})(?: |\z)/, "\\1\n").chomp

      def count(number, noun) = "#{number} #{noun}#{"s" unless number == 1}"

      def thousands(number) = number.to_s.gsub(/(?<=\d)(?=(\d{3})+(?!\d))/, ",")

      def percent(share) = share ? "#{(share * 100).round}%" : NONE

      def duration(seconds)
        whole = seconds.floor
        return "#{(seconds * 1000).floor}ms" if whole < 1
        return format("%.1fs", seconds.floor(1)) if whole < 60
        return format("%dm%02ds", whole / 60, whole % 60) if whole < 3600
        return format("%dh%02dm", whole / 3600, whole / 60 % 60) if whole < 86_400

        format("%dd%02dh", whole / 86_400, whole / 3600 % 24)
      end
    end
  end
end
