# frozen_string_literal: true

require_relative "quantity"
require_relative "words"

module Oncilla
  module Config
    module Types
      # Counts of requests, one for each generation of workers. Off is an empty list.
      class Thresholds < Type
        COUNT = Count.new(min: 1, max: 1_000_000_000)

        # `bare` is what no argument stands for.
        def initialize(placeholder = nil, bare: nil)
          super(placeholder)
          @bare = bare
        end

        def arity = (@bare ? 0 : 1)..nil

        def show(counts) = counts.empty? ? "off" : counts.join(", ")

        def parse(*values)
          words = values.flatten.flat_map { |value| split_counts(trim(value)) }
          return @bare if words.empty?

          words.reject { |word| Optional::OFF.key?(word.downcase) }.map { |word| COUNT.parse(word) }.freeze
        end

        private

        def split_counts(text)
          reject(text, "may be one count or two. Write 1500, or 1, 500.") if text.match?(/\A\d\d?,\d{3}\z/)
          text.tr(",[]", " ").split
        end
      end

      # GET requests to replay: paths or URLs, and then any `headers:` for them.
      class Replays < Type
        Request = Struct.new(:target, :headers) do
          # @implements Request
          # The query and the headers often hold secrets.
          def to_s = target[/[^?]*/].to_s
          alias_method :inspect, :to_s
        end

        URL = %r{\A(?<scheme>https?)://(?<host>[\w.:\[\]-]+)(?<rest>[/?#].*)?\z}i
        NO_PATH = %r{\A[^?]*(://|\*)}
        # A query may hold commas of its own.
        SEPARATOR = %r{,? +|,(?=/|https?://|\z)}

        def placeholder = "PATH"

        def split(text) = [text]

        def show(requests) = requests.empty? ? "off" : requests.join(", ")

        def parse(first, *more)
          values = [first, *more].flatten
          headers = values.last.is_a?(Hash) ? headers_in(values.pop.values.first) : {} #: Hash[String, String]
          words = values.flat_map { |value| trim(value).split(SEPARATOR) }
          return if words.empty?

          words.reject { |word| Optional::OFF.key?(word.downcase) }.map { |word| request(word, headers) }.freeze
        end

        private

        def request(word, headers)
          url = URL.match(word)
          reject(word, "is not a path. Use such as /products, or a URL of this app.") if !url && NO_PATH.match?(word)
          origin = { "host" => url[:host].to_s, "x-forwarded-proto" => url[:scheme].to_s.downcase } if url
          path = (url ? url[:rest].to_s : word).sub(/#.*/, "").delete_prefix("/")
          Request.new(-"/#{escape(path)}", origin.to_h.merge(headers).freeze).freeze
        end

        def escape(path) = path.b.gsub(/[^!-~]/n) { |byte| format("%%%02X", byte.ord) }.force_encoding(Encoding::UTF_8)

        # No message repeats a value.
        def headers_in(given)
          raise Invalid, %(takes `headers:` as a Hash, such as { "Cookie" => "name=value" }.) unless given.is_a?(Hash)

          given.compact.to_h do |name, value|
            reject(name, "is not a header's name. Use such as Cookie.") unless name.match?(/\A[\w-]+\z/)
            text = value.to_s.b.strip
            raise Invalid, "has a control character in the header #{name}. Remove it." if text.match?(/[\0-\x1f\x7f]/n)

            [-name.to_s.downcase.tr("_", "-"), text.freeze]
          end
        end
      end
    end
  end
end
