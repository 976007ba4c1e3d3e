# frozen_string_literal: true

require "rack/handler"

require_relative "../../oncilla/hosts/handler"

module Rack
  # Rack 2's registry of servers, which the rackup gem took over in Rack 3.
  module Handler
    # Answers to `rackup -s oncilla` and `rails server -u oncilla` on Rack 2.
    module Oncilla
      extend ::Oncilla::Hosts::Handler
    end

    register :oncilla, Oncilla
  end
end
