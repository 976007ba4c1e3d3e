# frozen_string_literal: true

require_relative "simple"
require_relative "words"

module Oncilla
  module Config
    module Types
      # Off, on, or :required. Its flag can say only the first two.
      class Requirement < Switch
        def show(value) = value == :required ? "required" : super

        def parse(value = "on") = trim(value).delete_prefix(":").casecmp?("required") ? :required : super
      end

      # The paths of a certificate and of its key, which the first file may hold too.
      class CertificateFiles < Type
        def show(files) = files.uniq.join(" with ")

        def parse(cert, key = cert)
          paths = [cert, key].map { |path| -trim(path) }
          if paths.any?(&:empty?)
            reject(cert,
                   "needs the path of a certificate, and of its key.")
          else
            [paths.freeze].freeze
          end
        end
      end

      # Words between commas or spaces, in one argument or several.
      class List < Type
        def show(items) = items.empty? ? "none" : items.join(", ")

        def parse(first, *more)
          words = [first, *more].flatten.flat_map { |value| trim(value).tr(",", " ").split }
          return unless words.any?

          words.reject { |word| off?(word) }.flat_map { |word| items(word) }.uniq.freeze
        end

        private

        def off?(word) = Optional::OFF.key?(word.delete_prefix(":").downcase)

        def items(word) = [word]
      end

      # Some of a few names.
      class Choices < List
        def initialize(*names)
          super("LIST")
          @choice = Choice.new(*names)
        end

        def names = @choice.placeholder.to_s.split("|")

        private

        def items(word) = [@choice.parse(word.tr("-", "_"))]
      end

      # Parts of parameters' names, in the form that the core compares.
      class NameParts < List
        def placeholder = "LIST"

        private

        def items(word) = [-word.downcase.gsub(/[^a-z0-9]/, "_")]
      end

      # IP addresses and ranges.
      class Networks < List
        MOST = 1024
        PRIVATE = %w[127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 ::1/128 fc00::/7].freeze

        def placeholder = "LIST"

        # As the core has them: 16 bytes of IPv6, and the prefix's length.
        def self.pack(networks)
          require "ipaddr"
          ranges = networks.map { |text| IPAddr.new(text) }
          ranges.map do |range|
            range.ipv4? ? range.ipv4_mapped.hton + (range.prefix + 96).chr : range.hton + range.prefix.chr
          end.join
        end

        private

        def items(word)
          return PRIVATE if word.delete_prefix(":").casecmp?("private")

          require "ipaddr" # Only now, since that fixes the gem's version.
          range = IPAddr.new(word)
          [-"#{range}/#{range.prefix}"]
        rescue IPAddr::Error
          reject(word, "is not an address or a range. Use such as 10.0.0.0/8, private or none.")
        end
      end
    end
  end
end
