# frozen_string_literal: true

module Oncilla
  module Worker
    # GoodJob decides whether it is in a web server by looking for "puma/request" in the call stack. So the path of
    # this file matters: it is on the stack of each request, and of the hooks of a process that serves.
    # @api private
    module PumaFrame
      def self.around = yield
    end
  end
end
