# frozen_string_literal: true

require_relative "words"

module Oncilla
  module Config
    module Types
      # Where REMOTE_ADDR comes from: :socket, a fixed String, or a Header.
      class RemoteAddress < Type
        # A header whose first entry is the address.
        Header = Struct.new(:name) do
          # @implements Header
          def env_key = -"HTTP_#{name.upcase.tr("-", "_")}"

          def to_s = "header:#{name}"
        end

        def placeholder = "SOURCE"

        def parse(value)
          return if value.nil?
          return keyword(value) if value.is_a?(Hash)

          case (text = trim(value))
          when /\A:?socket\z/i then :socket
          when /\A:?localhost\z/i then "127.0.0.1"
          when /\Aheader[:=]/i then header(text.sub(/\A.{7} */, ""))
          else value.is_a?(String) && text.match?(/\A[\w.:%-]+\z/) ? -text : refuse(value)
          end
        end

        private

        def keyword(given) = given.keys == [:header] ? header(trim(given.fetch(:header))) : refuse(given)

        def header(name)
          name.match?(/\A[\w-]+\z/) ? Header.new(-name).freeze : reject(name, "is not a header's name. Use X-Real-IP.")
        end

        def refuse(value)
          reject(value, "is not a source. Use :socket, :localhost, an address, header: NAME or proxy_protocol: :v1.")
        end
      end

      # The methods that requests may have, or :any.
      class HttpMethods < Type
        def placeholder = "LIST"

        def show(value) = Array(value).join(",")

        def parse(value)
          return if value.nil?

          words = Array(value).flat_map { |item| trim(item).tr(",", " ").split }
          return :any if words.one? && words.fetch(0).match?(/\A:?any\z/i)
          return words.uniq.map { |word| -word.upcase }.freeze if words.any? && words.all?(/\A[\w!$%&*+.^|~-]+\z/)

          reject(value, "is not a list of methods. Use such as %w[GET HEAD POST], or :any.")
        end
      end

      # The paths of requests, as they stand in a URL.
      class RequestPaths < Type
        def placeholder = "PATH"

        def show(paths) = paths.empty? ? "off" : paths.join(", ")

        def parse(first, *more)
          words = [first, *more].flatten.flat_map { |value| trim(value).tr(",", " ").split }
          words.reject { |word| Optional::OFF.key?(word.downcase) }.map { |word| path(word) }.freeze if words.any?
        end

        private

        def path(word)
          return -"/#{word.delete_prefix("/")}" if word.match?(/\A[!-~]+\z/) && !word.match?(%r{[?#*]|://})

          reject(word, "is not a path. Use the exact path alone, such as /up. Any query is allowed after it.")
        end
      end
    end
  end
end
