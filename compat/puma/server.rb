# frozen_string_literal: true

module Puma
  # Error trackers wrap `lowlevel_error`, so every exception that escapes the application passes through it.
  class Server
    # On an app thread, an object with the server's thread counts and figures.
    def self.current = Thread.current.instance_variable_get(:@puma_server)

    attr_reader :app, :options

    def initialize(app, _events = nil, options = {})
      @app = app
      @options = options
    end

    # Returns the Rack response for the error.
    def lowlevel_error(error, env, status = 500) = @options[:lowlevel_error_handler].call(error, env, status)
  end
end
