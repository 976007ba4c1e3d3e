# frozen_string_literal: true

require_relative "callables"

module Oncilla
  module Rack
    # ActionController::Live runs its action on a thread of Rails' own. This makes that thread part of the request.
    # @api private
    module LiveThread
      RETRY_INTERVAL = 0.1

      # Rails learns that the client has left only from a piece that it has failed to send, which is a write too late.
      module Disconnection
        def write(string)
          client = @response.request&.get_header("puma.connection_closed?") if @response.committed?
          gone = client.is_a?(ConnectionClosed) && client.gone? && !ignore_disconnect
          super.tap { raise ::ActionController::Live::ClientDisconnected, "client disconnected" if gone }
        end
      end

      def self.install
        return unless defined?(::ActionController::Railtie)

        ::ActiveSupport.on_load(:action_controller) do
          ::ActionController::Live.prepend(LiveThread)
          ::ActionController::Live::Buffer.prepend(Disconnection)
        end
      end

      # Rails keeps the thread for later actions, with any connection that this one has leased. Many streams have many
      # threads, which would empty the pool.
      def self.release_connections
        return if !defined?(::ActiveRecord::Railtie) || ::ActiveRecord.autoload?(:Base)

        ::ActiveRecord::Base.connection_handler.connection_pool_list(:all).each do |pool|
          connection = pool.active_connection?
          pool.release_connection if connection && !connection.transaction_open?
        end
      end

      private

      # If the system refuses the thread, the request waits for one. Newer Rails does that by itself.
      def new_controller_thread(&action)
        helper = Native::Helper.create or return super

        super { helper.work { run_releasing_connections(action) } }
      rescue ThreadError
        raise if helper.nil? || request.get_header("puma.connection_closed?")&.call

        Native::AppThread.note_refusal
        sleep RETRY_INTERVAL
        retry
      end

      def run_releasing_connections(action)
        action.call
      ensure
        LiveThread.release_connections
      end
    end
  end
end
