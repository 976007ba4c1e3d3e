# frozen_string_literal: true

# Require this for `Capybara.server = :oncilla`, which is needed only while Puma is in the bundle too.

require "capybara"

require_relative "hosts/test_server"

Capybara.register_server(:oncilla) do |app, port, host, **options|
  # @type var options: Hash[Symbol, untyped]
  Oncilla::Hosts::TestServer.new(app, { Host: host, Port: port, Threads: "0:4" }.merge(options)).run
end
