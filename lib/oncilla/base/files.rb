# frozen_string_literal: true

module Oncilla
  # The ways of reading and removing files that several parts share.
  # @api private
  module Files
    class << self
      # A file that a user writes, whatever the locale, byte order mark and line endings.
      def read_text(path) = File.read(path, mode: "rb:BOM|UTF-8").encode(Encoding::UTF_8, universal_newline: true)

      # A file of /proc or /sys. It counts as empty if this system has none, or its process has ended.
      def read_kernel(*path)
        File.binread(File.join(*path))
      rescue SystemCallError
        ""
      end

      # Leaves a file that holds other text, since another server has then taken it over.
      def remove_own(path, text)
        File.unlink(path) if File.binread(path) == text.b
      rescue SystemCallError
        nil
      end
    end
  end
end
