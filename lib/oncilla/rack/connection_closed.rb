# frozen_string_literal: true

module Oncilla
  module Rack
    # `puma.connection_closed?`: whether the client has closed its side of the connection.
    # @api private
    class ConnectionClosed
      def initialize(exchange)
        @exchange = exchange
      end

      def call = @exchange.client_closed?
    end
  end
end
