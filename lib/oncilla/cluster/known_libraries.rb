# frozen_string_literal: true

module Oncilla
  module Cluster
    # Ends the connections and threads of the libraries that open them again when they are next used.
    # @api private
    module KnownLibraries
      class << self
        # Repeat it until nothing is left, since one library's shutdown may use another.
        def release
          release_action_cable if loaded?(:ActionCable, :Server)
          ::ActiveRecord::Base.connection_handler.clear_all_connections!(:all) if loaded?(:ActiveRecord, :Base)
          ::Sequel::DATABASES.each(&:disconnect) if loaded?(:Sequel, :DATABASES)
          ObjectSpace.each_object(::RedisClient, &:close) if loaded?(:RedisClient, :Config)
        end

        private

        def loaded?(*names)
          names.reduce(Object) do |scope, name|
            return false if !scope.const_defined?(name, false) || scope.autoload?(name)

            scope.const_get(name, false)
          end
          true
        end

        # Its `restart` keeps the event loop and the heartbeat, and a fork would have them without their threads.
        def release_action_cable
          server = ::ActionCable.instance_variable_get(:@server)
          return unless server&.connections&.empty?

          server.restart
          { :@heartbeat_timer => :shutdown, :@event_loop => :stop }.each do |variable, ending|
            server.instance_variable_get(variable)&.public_send(ending)
            server.instance_variable_set(variable, nil)
          end
        end
      end
    end
  end
end
