# frozen_string_literal: true

module Oncilla
  module Rack
    # Guards the moment in which a descriptor has left the core and no IO owns it yet.
    # @api private
    module Adoption
      # A Timeout or a kill in that moment would leave it open for good, so they wait. The block must not.
      def self.guard(&) = Thread.handle_interrupt(Object => :never, &)
    end
  end
end
