# frozen_string_literal: true

require_relative "types/address"
require_relative "types/requests"
require_relative "types/simple"
require_relative "types/words"

module Oncilla
  module Config
    # The options that have no setting of their own. Each method takes the arguments of the DSL method of its name,
    # and returns the settings that they give.
    # @api private
    module Shorthands
      MOST_THREADS = 10_000
      MIN_THREADS = Types::Count.new(max: MOST_THREADS)
      # ThreadCeiling resolves :auto once the application has loaded.
      MAX_THREADS = Types::Words.new(Types::Count.new(min: 1, max: MOST_THREADS), { "auto" => :auto }, named: "`auto`")
      CONTROL_URL = Types::Words.new(Types::Address.new, { "auto" => :auto }, named: "`auto`")
      CONTROL_KEYWORDS = %i[auth_token no_token data_token data_only umask].freeze
      SWITCH = Types::Switch.new

      # The type of such an option, for the table.
      class Type < Types::Type
        attr_reader :description

        def initialize(name, description, placeholder: nil)
          super(placeholder)
          @method = Shorthands.method(name)
          @description = description
        end

        def parse(*values) = @method.call(*values).compact

        private

        def parameters = @method.parameters
      end

      class << self
        def port(port, host = nil) = { binds: Types::Address.new.of("tcp", host, port) }

        def ssl_bind(host, port, options = {})
          raise Types::Invalid, "takes its options by name, such as `cert:` and `key:`." unless options.is_a?(Hash)

          given = options.compact.to_h { |name, value| [name.to_s, url_parameter(value)] }
          # Puma does not look at `ca` then, so it need not exist.
          given.delete("ca") if given.fetch("verify_mode", "none") == "none"
          { binds: Types::Address.new.of("ssl", host, port, given) }
        end

        def set_remote_address(value = :socket)
          version = value[:proxy_protocol] if value.is_a?(Hash) && !value.key?(:header)
          return { remote_address: Types::RemoteAddress.new.parse(value), proxy_protocol: false } unless version

          Types::Choice.new(:v1, :v2).parse(version)
          { remote_address: :socket, proxy_protocol: true }
        end

        # Takes `1, 5`, `5`, `:auto`, "1:5" or "1:auto".
        def threads(first, second = first)
          counts = [first, second].uniq.flat_map { |value| value.is_a?(String) ? split_counts(value) : [value] }
          max = MAX_THREADS.parse(counts.last)
          min = max == :auto && counts.uniq.size == 1 ? 0 : MIN_THREADS.parse(counts.first)
          return { min_threads: min, max_threads: max } if min && max && counts.size <= 2

          raise Types::Invalid, "#{[first, second].uniq.map(&:inspect).join(", ")} is not one count or two. " \
                                "Use 5, 1:5 or auto."
        end

        def quiet(value = "on") = { log_requests: !SWITCH.parse(value) }

        def stdout_redirect(out = nil, err = nil, append = nil)
          append = append.fetch(:append) if append.is_a?(Hash) && append.keys == [:append]
          { redirect_stdout: redirect(out, $stdout), redirect_stderr: redirect(err, $stderr),
            redirect_append: SWITCH.parse(append) }
        end

        def activate_control_app(url = nil, keywords = {})
          return activate_control_app(nil, url) if url.is_a?(Hash)

          given = control_keywords(keywords)
          { control_url: masked(CONTROL_URL.parse(url) || :auto, given[:umask]),
            control_token: given[:no_token] ? false : Types::Token.new.parse(given[:auth_token]),
            control_data_token: Types::DataToken.new.parse(given[:data_token]),
            control_data_only: (SWITCH.parse(given[:data_only]) if given.key?(:data_only)) }
        end

        private

        def url_parameter(value)
          value.is_a?(Hash) ? value.values_at(:size, :timeout).join(",").chomp(",") : Array(value).join(",")
        end

        # The colon of a pasted `:auto` separates nothing.
        def split_counts(text) = text.b.strip.gsub(/(?<=\A|[ ,:]):(?=auto)/i, "").split(/[:,]/, -1)

        # A stream that is sent to itself stays as it is.
        def redirect(value, stream) = (Types::Text.new("PATH").parse(value) if value && !value.equal?(stream))

        def control_keywords(given)
          raise Types::Invalid, "takes one address, and then keywords such as auth_token:." unless given.is_a?(Hash)

          unknown = (given.keys.map(&:to_sym) - CONTROL_KEYWORDS).first or return given.transform_keys(&:to_sym)
          raise Types::Invalid, "has no keyword `#{unknown}:`. Use #{CONTROL_KEYWORDS.join(":, ")}:."
        end

        def masked(bind, umask)
          mask = Types::Permissions.new.parse(umask)
          return bind unless mask && bind.is_a?(Bind::Unix)

          Bind::Unix.new(path: bind.path, backlog: bind.backlog, mode: bind.mode & ~mask)
        end
      end
    end
  end
end
