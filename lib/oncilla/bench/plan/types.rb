# frozen_string_literal: true

require_relative "../../config/spelling"
require_relative "../../config/types/quantity"
require_relative "../../config/types/simple"
require_relative "../../config/types/words"

module Oncilla
  module Bench
    # The kinds of value in a plan, beyond those that the server's settings have.
    # @api private
    module Types
      Invalid = Config::Types::Invalid

      # One value or several. A flag separates them with commas.
      class Sequence < Config::Types::Type
        def initialize(type, commas: true)
          super("#{type.placeholder}#{",..." if commas}")
          @type = type
          @commas = commas
        end

        def show(values) = values.join(",")

        def parse(value)
          return if value.nil?

          items = [value].flatten.compact.flat_map { |item| item.is_a?(String) && @commas ? split(item) : [item] }
          items.empty? ? reject(value, "is empty. Give a value, or leave it out.") : items.map { @type.parse(_1) }
        end
      end

      # Values to measure, each once.
      class List < Sequence
        def parse(value) = super&.uniq
      end

      # Keys, each with a type of its own. With a placeholder, a word alone stands for the first key.
      class Record < Config::Types::Type
        def initialize(placeholder = nil, **types)
          super(placeholder)
          @types = types
        end

        def parse(value)
          first = @types.keys.first
          value = { first => value } if placeholder && !value.is_a?(Hash)
          reject(value, "is not a set of keys. Write lines such as `#{first}: ...`.") unless value.is_a?(Hash)
          value.to_h do |key, item|
            name = trim(key).downcase.tr("-", "_").to_sym
            [name, Config::Types.at(name) { @types.fetch(name) { unknown(name) }.parse(item) }]
          end.compact
        end

        private

        def unknown(name)
          remedy = Config::Spelling.suggestion(name, @types.keys) || "Use #{@types.keys.join(", ")}."
          raise Invalid, "no such key. #{remedy}"
        end
      end

      # Names with text values: a mapping, or lines with a separator.
      class Pairs < Config::Types::Type
        def initialize(placeholder, name:, value:)
          super(placeholder)
          @separator = placeholder[/\W/].to_s
          @name = name
          @value = value
        end

        def parse(value)
          return if value.nil?

          pairs = [value].flatten.flat_map { |item| item.is_a?(Hash) ? item.to_a : [item.to_s.split(@separator, 2)] }
          pairs.to_h { |name, text| pair(trim(name), text) }
        end

        private

        # The value may be a secret, so no message repeats it.
        def pair(name, text)
          name.match?(@name) or reject(name[/\A\S*/], "is not a name. Write #{placeholder}.")
          raise Invalid, "#{name} has no single value. Write #{placeholder}." if text.nil? || text.is_a?(Enumerable)
          raise Invalid, "#{name} holds a control character. Remove it." unless text.to_s.b.strip.match?(@value)

          [name, text.to_s.strip]
        end
      end

      # Text of a given form.
      class Pattern < Config::Types::Type
        def initialize(placeholder, form, expectation)
          super(placeholder)
          @form = form
          @expectation = expectation
        end

        def parse(value)
          return if value.nil?

          text = value.is_a?(Array) ? value.join(",") : trim(value)
          text.match?(@form) ? text : reject(value, "is not #{@expectation}.")
        end
      end

      COUNT = Config::Types::Count.new(min: 1)
      WORKERS = List.new(COUNT)
      THREADS = List.new(Config::Types::Words.new(COUNT, { "auto" => "auto" }, named: "`auto`"))
      TEXT = Config::Types::Text.new("TEXT")
      NAME = Pattern.new("NAME", /\A[^\p{Cc}\p{Zl}\p{Zp}]+\z/, "a name. Use one line of visible text")
      CPUS = Pattern.new("CPUS", /\A\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*\z/,
                         "a list of processors. Write it as 0, 0-3 or 0,2")
      VERB = Pattern.new("METHOD", /\A(?!HEAD\z)[A-Z]+\z/, "a method that wrk can send. Use one such as GET or POST")
      PATH = Pattern.new("PATH", %r{\A/[!-"$-~]*\z}, "a path. Start it with /, and escape spaces and the like as %20")
      HEADERS = Pairs.new("NAME:VALUE", name: /\A[\w!#$%&'*+.^`|~-]+\z/, value: /\A[^\x00-\x08\x0a-\x1f\x7f]*\z/)
      VARIABLES = Pairs.new("NAME=VALUE", name: /\A[A-Za-z_]\w*\z/, value: /\A[^\x00]*\z/)

      SERVER = Record.new("NAME", name: NAME, label: NAME, command: TEXT, version_command: TEXT, workers: WORKERS,
                                  threads: THREADS, config: TEXT, env: VARIABLES)
      REQUEST_KEYS = { path: PATH, method: VERB, headers: HEADERS, body: TEXT,
                       status: Config::Types::Count.new(min: 200, max: 399) }.freeze
      TRAFFIC = Record.new("PATH", **REQUEST_KEYS, name: NAME,
                                                   mix: Sequence.new(Record.new("PATH", **REQUEST_KEYS), commas: false))
    end
  end
end
