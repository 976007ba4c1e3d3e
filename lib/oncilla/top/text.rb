# frozen_string_literal: true

require_relative "../control/top_protocol"

module Oncilla
  # `oncilla top`. A serving process never loads it.
  module Top
    # Formats figures, and makes a client's bytes safe to show.
    # @api private
    module Text
      # Controls, line separators, and the invisible marks that reorder or hide text.
      UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/
      NONE = "-"

      def self.safe(bytes)
        String.new(bytes.to_s, encoding: Encoding::UTF_8)
              .scrub { |invalid| invalid.b.dump.delete('"') }
              .gsub(UNPRINTABLE) { |character| character.dump.delete('"') }
      end

      def self.unpack(field) = safe(Control::TopProtocol.unpack(field))

      def self.shorten(text, length) = text.size > length ? "#{text[0, length - 3]}..." : text

      def self.percent(share) = share ? "#{(share * 100).round}%" : NONE

      def self.mebibytes(bytes) = bytes ? "#{bytes.fdiv(1 << 20).round}MiB" : NONE

      def self.rate(value)
        return NONE unless value

        format(value < 100 ? "%.1f" : "%.0f", value)
      end

      def self.duration(seconds)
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
