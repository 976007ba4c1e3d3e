# frozen_string_literal: true

module Oncilla
  module Listen
    # Restores PEM text that an editor, a shell or a secrets store has bent out of the shape OpenSSL needs.
    # @api private
    module Pem
      BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \1-----/m
      # Those of a key that is encrypted in the older form.
      HEADER = /(?:Proc-Type|DEK-Info): *\S+/

      # Returns only the blocks, and so nothing for a file of another kind.
      def self.tidy(text) = ascii(text).scan(BLOCK).map { |label, body| block(label, body) }.join

      def self.cut_short?(text) = ascii(text).then { |all| all.scan("-BEGIN ").size > all.scan(BLOCK).size }

      # Windows saves UTF-16, always with a byte order mark. A variable often has `\n` for a line break.
      def self.ascii(text)
        bytes = text.b
        bytes = bytes.encode("UTF-8", "UTF-16", invalid: :replace).b if bytes.start_with?("\xFF\xFE".b, "\xFE\xFF".b)
        bytes.gsub(/\\[rn]/n, " ")
      end

      def self.block(label, body)
        headers = body.scan(HEADER)
        lines = body.gsub(HEADER, "").split.join.scan(/.{1,64}/)
        ["-----BEGIN #{label}-----", *headers, *("" if headers.any?), *lines, "-----END #{label}-----\n"].join("\n")
      end

      private_class_method :ascii, :block
    end
  end
end
