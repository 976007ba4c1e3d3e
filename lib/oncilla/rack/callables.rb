# frozen_string_literal: true

module Oncilla
  module Rack
    # An entry of the env that passes a call on to the exchange. A Method would do, but costs several times as much.
    # @api private
    class Callable
      def initialize(exchange)
        @exchange = exchange
      end
    end

    # `puma.connection_closed?`: whether the client has closed its side of the connection.
    # @api private
    class ConnectionClosed < Callable
      def call = @exchange.client_closed?

      # Whether nothing more can be sent. A client may close its side and still wait for its answer.
      def gone? = @exchange.gone?
    end

    # `oncilla.time_out_after`: moves a request's deadline.
    # @api private
    class TimeLimit < Callable
      def call(seconds) = @exchange.time_out_after(seconds)
    end
  end
end
