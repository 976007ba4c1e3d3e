# frozen_string_literal: true

module Oncilla
  module Cluster
    # Ends the connections and threads of the libraries that open them again when they are next used.
    # @api private
    module KnownLibraries
      class << self
        # Repeat it until nothing is left, since one library's shutdown may use another.
        def release
          release_action_cable(loaded(:ActionCable)&.instance_variable_get(:@server))
          loaded(:ActiveRecord, :Base)&.then { |base| base.connection_handler.clear_all_connections!(:all) }
          loaded(:Sequel, :DATABASES)&.each(&:disconnect)
          loaded(:RedisClient)&.then { |client| ObjectSpace.each_object(client).to_a.each(&:close) }
        end

        private

        def loaded(*names)
          scope = Object #: untyped
          names.each do |name|
            scope = (scope.const_get(name) if scope&.const_defined?(name, false) && !scope.autoload?(name))
          end
          scope
        end

        # Its `restart` keeps the event loop and the heartbeat, and a fork would have them without their threads.
        def release_action_cable(server)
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
