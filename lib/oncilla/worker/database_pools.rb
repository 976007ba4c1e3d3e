# frozen_string_literal: true

module Oncilla
  module Worker
    # Finds Active Record's connection pools in this process. It opens no connection and loads no model.
    # @api private
    module DatabasePools
      class << self
        # The size of each pool, with nil for one that has no limit.
        def sizes
          return [] unless defined?(::ActiveRecord)

          established = established_configs
          (established + expected_configs(established)).map do |config|
            config.respond_to?(:max_connections) ? config.max_connections : config.pool # Renamed in Rails 8.1.
          end
        end

        private

        # Naming ActiveRecord::Base would load it, and run the app's on_load hooks before their time.
        def established_configs
          return [] if !::ActiveRecord.const_defined?(:Base, false) || ::ActiveRecord.autoload?(:Base)

          ::ActiveRecord::Base.connection_handler.connection_pool_list(:all).map(&:db_config)
        rescue NoMethodError
          [] # Another library with Active Record's name.
        end

        # Rails that loads lazily, as in development, makes each pool when a request first needs it.
        def expected_configs(established)
          application = ::Rails.application if defined?(::ActiveRecord::Railtie)
          return [] if application.nil? || (application.config.eager_load && established.any?)

          require "active_record/database_configurations"
          configs = ::ActiveRecord::DatabaseConfigurations.new(application.config.database_configuration).configurations
          names = established.map(&:name)
          configs.select { |config| config.env_name == ::Rails.env && !names.include?(config.name) }
        rescue StandardError
          [] # An app that requires all of Rails, and never uses a database, needs no valid database.yml.
        end
      end
    end
  end
end
