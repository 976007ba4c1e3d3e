# frozen_string_literal: true

require_relative "../../lib/oncilla/hosts/handler"
require_relative "../../lib/oncilla/hosts/test_server"
require_relative "server"

# What Capybara expects of Puma.
module Puma
  # Capybara never runs a handler. It asks one for a configuration, and builds a Puma::Server from that:
  #
  #   config = Handler.config(app, options).tap(&:clamp)
  #   server = Server.new(config.app, nil, config.options)
  #   server.binder.parse(config.options[:binds], server.log_writer)
  #   server.run.join
  #
  # @api private
  module CapybaraCalls
    # Known as Rackup::Handler::Puma or Rack::Handler::Puma.
    module Handler
      extend Oncilla::Hosts::Handler

      def self.config(app, options = {}) = Configuration.new(app, options)
    end

    # Holds the server that `run` will start, beside the options that Capybara prints.
    class Configuration
      attr_reader :app, :options

      def initialize(app, options)
        test_server = Oncilla::Hosts::TestServer.new(app, options)
        settings = test_server.settings
        @app = app
        @options = options.merge(test_server:, binds: settings.binds.map(&:to_s), min_threads: settings.min_threads,
                                 max_threads: settings.max_threads)
      end

      def clamp = self
    end

    # The test_server has its addresses already, and listens on them when it runs.
    class Binder
      def parse(_binds, _log_writer) = nil
    end

    def binder = Binder.new

    def log_writer = options[:log_writer]

    # Returns the thread that serves. Whoever joins it gets the error of a failed start.
    def run
      test_server = options.fetch(:test_server)
      Thread.new do
        Thread.current.name = "oncilla test_server"
        Thread.current.report_on_exception = false
        test_server.run
      end
    end
  end

  Server.include(CapybaraCalls)
end
