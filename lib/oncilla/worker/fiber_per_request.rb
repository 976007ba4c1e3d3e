# frozen_string_literal: true

require_relative "puma/request"

module Oncilla
  module Worker
    # Serves each request in a new fiber, so that none sees what another left in Thread.current[].
    # @api private
    class FiberPerRequest
      def initialize(gateway)
        @gateway = gateway
      end

      def serve(exchange) = Fiber.new(blocking: true) { PumaFrame.around { @gateway.serve(exchange) } }.resume
    end
  end
end
