# frozen_string_literal: true

module Oncilla
  module Worker
    # Finds the pools of the connection_pool gem and of Sequel. Apps often make the former on first use.
    # @api private
    module OtherPools
      # Prepended to ConnectionPool.
      module Registration
        def initialize(...)
          super
          OtherPools.note(self)
        end
      end

      @smallest = nil
      @watching = false

      class << self
        # The size of the smallest so far, or nil. Quick, except for the first call after the gem has loaded.
        def smallest
          watch unless @watching
          defined?(::Sequel::DATABASES) ? [@smallest, *sequel_sizes].compact.min : @smallest
        end

        def note(pool) = @smallest = [@smallest, pool.size].compact.min

        # The gem's class, if it has loaded. An app may have its own of that name.
        def pool_class
          found = Object.const_get(:ConnectionPool) if Object.const_defined?(:ConnectionPool) &&
                                                       !Object.autoload?(:ConnectionPool)
          found if found.is_a?(Class) && %i[checkout checkin size].all? { |name| found.method_defined?(name) }
        end

        private

        def watch
          pool_class = self.pool_class or return

          @watching = true
          pool_class.prepend(Registration)
          ObjectSpace.each_object(pool_class) { |pool| note(pool) }
        end

        def sequel_sizes = ::Sequel::DATABASES.map { |database| database.pool.max_size }
      end
    end
  end
end
