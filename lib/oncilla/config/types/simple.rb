# frozen_string_literal: true

require_relative "type"

module Oncilla
  module Config
    # The types with no parts: switches, names, paths, blocks, log targets and tokens.
    module Types
      # On or off. In a config file, the bare name means on.
      class Switch < Type
        STATES = {
          "true" => true, "on" => true, "yes" => true, "1" => true,
          "false" => false, "off" => false, "no" => false, "0" => false, "" => false
        }.freeze

        def placeholder = "BOOLEAN"

        def show(value) = value ? "on" : "off"

        def parse(value = "on")
          STATES.fetch(trim(value).downcase) { reject(value, "is neither on nor off. Use true or false.") }
        end

        # To Puma, any other value is on. The block gets a warning about it.
        def parse_loosely(value)
          STATES.fetch(trim(value).downcase) do
            yield "#{value.inspect} counts as on, as in Puma. Write true or false."
            true
          end
        end
      end

      # One of a few names.
      class Choice < Type
        def initialize(*names)
          super(names.join("|"))
          @names = names
        end

        def parse(value)
          return if value.nil?

          name = trim(value).delete_prefix(":").downcase.to_sym
          @names.include?(name) ? name : reject(value, "is not a choice. Use one of #{@names.join(", ")}.")
        end
      end

      # A name or a path.
      class Text < Type
        def parse(value)
          return if value.nil?

          text = text_of(value)
          reject(value, "is not text. Put it in quotes.") unless text
          reject(value, "is blank. Give a #{placeholder.to_s.downcase}, or leave it out.") if trim(text).empty?
          reject(value, "holds a NUL byte. Remove it.") if text.b.include?("\0")
          text.dup.freeze
        end

        private

        # A stream has `to_path` too, which gives such as "<STDOUT>".
        def text_of(value)
          case value
          when Symbol then value.to_s
          when File then value.path
          when IO then nil
          else value.respond_to?(:to_path) ? File.path(value) : String.try_convert(value)
          end
        end
      end

      # A block, or an object that responds to `call`. It belongs to the user, so it is not frozen.
      class Callable < Type
        def parse(value)
          value.respond_to?(:call) ? value : reject(value, "cannot be called. Give a block, or an object with `call`.")
        end
      end

      # A hook that may name a key. Hooks with the same key share a Hash within a worker.
      class KeyedHook < Callable
        Hook = Struct.new(:key, :block)

        def arity = 1..2

        def parse(*values) = Hook.new((values.first if values.size > 1), super(values.last)).freeze
      end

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
        def show(value) = value.class.to_s

        def parse(value)
          return value if value.nil? || value.respond_to?(:write)

          reject(value.class, "has no `write` method. Give an IO, or add one: `def logger.write(line) = info(line)`.")
        end
      end

      # A secret, which no message repeats. Blank or "none" gives false: no token is asked for.
      class Token < Type
        def placeholder = "TOKEN"

        def show(value) = value ? "(hidden)" : "none"

        def parse(value)
          return if value.nil?

          # Unlike `trim`, this leaves what is inside as it is, since a client must send the very same bytes.
          text = String.new(value.to_s, encoding: Encoding::UTF_8)
          text = text.gsub(/\A[[:space:]]+|[[:space:]]+\z/, "") if text.valid_encoding?
          unless text.valid_encoding? && !text.match?(/[[:cntrl:]]/)
            raise Invalid, "has a token with a control character, or with bytes that are not UTF-8. Use printable text."
          end

          ["", "none"].include?(text) ? false : text.freeze
        end
      end

      # A token for the figures alone. A blank one, as from an empty variable, counts as not given and opens nothing.
      class DataToken < Token
        def parse(value)
          token = super
          token if token || value.to_s.include?("none")
        end
      end
    end
  end
end
