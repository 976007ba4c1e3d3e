# frozen_string_literal: true

require_relative "quantity"
require_relative "simple"

module Oncilla
  module Config
    module Types
      # A switch that `on_force: true` narrows to :on_force.
      class ShutdownDebug < Switch
        def arity = 0..2

        def show(value) = value == :on_force ? "on force" : super

        def parse(*values)
          keywords = values.last.is_a?(Hash) ? values.pop : { on_force: false }
          unknown = keywords.keys - [:on_force]
          reject(unknown.first, "is not a keyword here. Use on_force:.") if unknown.any?
          super(values.fetch(0, true)) && (keywords[:on_force] ? :on_force : true)
        end
      end

      # Puma's `fork_worker`. Its count of requests is checked, and has no use.
      class ForkWorker < Type
        def description = "Optional count"

        def show(value) = value ? "on" : "off"

        def parse(requests = nil) # rubocop:disable Naming/PredicateMethod
          Count.new(max: 1 << 62).parse(requests)
          true
        end
      end
    end
  end
end
