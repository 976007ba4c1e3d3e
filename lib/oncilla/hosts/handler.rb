# frozen_string_literal: true

require_relative "../launcher/launcher"
require_relative "handler_options"

module Oncilla
  module Hosts
    # What Rackup and Rack 2 expect of a server. The module in each of their registries extends this one.
    # @api private
    module Handler
      # Serves until stopped. A block gets the launcher first, so that it can call `stop` later.
      def run(app, **options)
        given = HandlerOptions.new(app, options)
        launcher = Launcher.new(given.settings, argv: given.argv, log: given.log, host_pidfile: options[:pid])
        yield launcher if block_given?
        launcher.run
      rescue Error => e
        # On another thread, `exit` would end only that thread and tell its owner nothing.
        raise unless Thread.current == Thread.main

        Log.new.failure(e)
        exit 1
      end

      # For `rackup -s oncilla --help`. Each can be given with -O.
      def valid_options
        Config::OPTIONS.select(&:flag).to_h { |option| ["#{option.name}=#{option.type.placeholder}", option.summary] }
      end
    end
  end
end
