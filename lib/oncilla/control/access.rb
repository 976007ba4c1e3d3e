# frozen_string_literal: true

require_relative "../config/bind"
require_relative "../config/types/simple"

module Oncilla
  module Control
    # Where the control app listens, and what it asks of a client. The parts that Oncilla chooses stay the same
    # through a restart, so that a client which has read the state file never holds an outdated one.
    # @api private
    class Access
      # pumactl reads the socket's path as a URL, and the whole of it must fit in an address.
      USABLE_FOLDER = %r{\A/[\w./-]{0,60}\z}

      attr_reader :bind, :token

      # The second token, for the figures alone. It is false if they need none, and nil if there is no second one.
      attr_reader :data_token

      # `former` is the `to_exec_state` of the program before a restart.
      def initialize(settings, former: [])
        name, secret = former
        @name = name || random(8)
        @secret = secret || random(16)
        url = settings.control_url
        @bind = url == :auto ? private_socket : url || nil
        @token = settings.control_token.nil? ? @secret : settings.control_token || nil
        @data_token = settings.control_data_token
        @data_only = settings.control_data_only
        @former = former
      end

      def data_only? = @data_only

      # For a program whose config failed to load: the rules of the program before it.
      def keep_former_rules
        _name, _secret, token, data_only, data_token = @former
        @token = token == "" ? nil : token || @secret
        @data_token = Config::Types::DataToken.new.parse(data_token)
        @data_only = data_only == "true"
      end

      def to_exec_state = [@name, @secret, token.to_s, data_only?.to_s, data_token == false ? "none" : data_token.to_s]

      def inspect = "#<#{self.class} #{bind}>"

      private

      def random(bytes) = Random.urandom(bytes).unpack1("H*").to_s

      def private_socket
        folder = ENV.fetch("TMPDIR", "").b[USABLE_FOLDER] || "/tmp"
        Config::Bind::Unix.new(path: File.join(folder, "oncilla-control-#{@name}.sock"), backlog: nil, mode: 0o600)
      end
    end
  end
end
