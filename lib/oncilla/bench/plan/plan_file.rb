# frozen_string_literal: true

require "yaml"

require_relative "../../base/errors"
require_relative "../../base/files"
require_relative "fields"

module Oncilla
  module Bench
    # Reads a plan from YAML.
    # @api private
    module PlanFile
      class << self
        # Its files are named from its own folder.
        def read(path)
          values = Config::Types.at(path) { Fields::RECORD.parse(parse(Files.read_text(path))) }
          values.merge(values.slice(:rackup, :gemfile).transform_values { File.expand_path(_1, File.dirname(path)) })
        rescue SystemCallError => e
          raise ConfigError, "cannot read #{path}: #{SystemError.reason(e)}."
        rescue Psych::SyntaxError => e
          raise ConfigError,
                "#{path}:#{e.line}: #{e.problem} #{e.context}. A plan is YAML in UTF-8, indented with spaces."
        rescue Psych::Exception, EncodingError => e
          raise ConfigError,
                "#{path}: #{e.message}. A plan holds only text, numbers and lists: put the value in quotes."
        end

        private

        def parse(text)
          stream = YAML.parse_stream(text)
          raise Types::Invalid, "has more than one document. Remove the `---` between them." if stream.children.size > 1

          stream.grep(Psych::Nodes::Mapping).each { |mapping| refuse_repeats(mapping) }
          stream.grep(Psych::Nodes::Scalar).each { |scalar| keep_as_text(scalar) }
          YAML.safe_load(stream.to_yaml, aliases: true) or
            raise Types::Invalid, "is empty. Write a plan, or leave the file out."
        end

        # YAML would read 1,2,4 as 124, and 1.10 as 1.1. The types parse text, as they do for flags.
        def keep_as_text(scalar)
          return if scalar.quoted || scalar.value.match?(/\A(|~|null)\z/i)

          scalar.plain = false
          scalar.quoted = true
          scalar.style = Psych::Nodes::Scalar::DOUBLE_QUOTED
        end

        # YAML would keep the last without a word.
        def refuse_repeats(mapping)
          keys = mapping.children.each_slice(2).map(&:first).grep(Psych::Nodes::Scalar)
          repeat = (keys - keys.uniq(&:value)).first or return
          raise Types::Invalid, "line #{repeat.start_line + 1}: `#{repeat.value}` is given twice. Keep one."
        end
      end
    end
  end
end
