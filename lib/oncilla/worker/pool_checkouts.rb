# frozen_string_literal: true

require_relative "other_pools"

module Oncilla
  module Worker
    # Tells the core when a request holds a connection of Active Record, connection_pool or Sequel. Those pools are
    # sized for the ceiling, so a stream that has left it waits for a place first.
    # @api private
    module PoolCheckouts
      # Prepended to a pool that has these two methods.
      module Checkout
        def checkout(...)
          Native::AppThread.borrow
          super
        rescue Exception # rubocop:disable Lint/RescueException
          Native::AppThread.give_back
          raise
        end

        def checkin(...)
          super
        ensure
          Native::AppThread.give_back
        end
      end

      # Prepended to Sequel's databases.
      module Synchronize
        def synchronize(...)
          Native::AppThread.borrow
          super
        ensure
          Native::AppThread.give_back
        end
      end

      def self.install
        OtherPools.pool_class&.prepend(Checkout)
        ::Sequel::Database.prepend(Synchronize) if defined?(::Sequel::DATABASES)
        return unless defined?(::ActiveRecord) && defined?(::ActiveSupport.on_load)

        ::ActiveSupport.on_load(:active_record) { ::ActiveRecord::ConnectionAdapters::ConnectionPool.prepend(Checkout) }
      end
    end
  end
end
