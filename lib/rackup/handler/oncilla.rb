# frozen_string_literal: true

require "rackup/handler"

require_relative "../../oncilla/hosts/handler"

module Rackup
  # Rackup's registry of servers.
  module Handler
    # Answers to `rackup -s oncilla` and `rails server -u oncilla`.
    module Oncilla
      extend ::Oncilla::Hosts::Handler
    end

    register :oncilla, Oncilla
  end
end
