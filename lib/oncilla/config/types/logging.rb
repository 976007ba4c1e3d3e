# frozen_string_literal: true

require_relative "simple"

module Oncilla
  module Config
    module Types
      # A file, or "stdout" or "stderr". None of the usual ways to mean a stream makes a file of that name.
      class LogTarget < Text
        STREAMS = { %r{\A((:|\$|/dev/)?stdout|-|true|on|yes|1)\z}i => "stdout",
                    %r{\A(:|\$|/dev/)?stderr\z}i => "stderr" }.freeze

        def initialize = super("PATH")

        def parse(value)
          return stream(value) if value.is_a?(IO) && !value.is_a?(File)

          STREAMS.find { |form, _| form.match?(trim(value)) }&.last || super
        end

        private

        def stream(io) = { 1 => "stdout", 2 => "stderr" }.fetch(io.fileno) { reject(io, "has no path. Name a file.") }
      end

      # An object that takes lines of the log. It belongs to the user, so it is not frozen.
      class Writer < Type
        def description = "Object with `write`"

        def show(value) = value.class.to_s

        def parse(value)
          return value if value.nil? || value.respond_to?(:write)

          reject(value.class, "has no `write` method. Give an IO, or add one: `def logger.write(line) = info(line)`.")
        end
      end
    end
  end
end
