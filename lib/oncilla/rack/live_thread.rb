# frozen_string_literal: true

module Oncilla
  module Rack
    # ActionController::Live runs its action on a thread of Rails' own. This counts that thread's time as the request's.
    # @api private
    module LiveThread
      def self.install
        return unless defined?(::ActionController::Railtie)

        ::ActiveSupport.on_load(:action_controller) { ::ActionController::Live.prepend(LiveThread) }
      end

      private

      def new_controller_thread(&action)
        helper = Native::Helper.create
        helper ? super { helper.work(&action) } : super
      end
    end
  end
end
