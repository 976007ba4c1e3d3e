# frozen_string_literal: true

require_relative "../base/features"
require_relative "../../oncilla"
require_relative "arguments"
require_relative "subcommands"

module Oncilla
  module CLI
    # The `oncilla` command.
    # @api private
    class Command
      INTERRUPTED = 130

      def initialize(argv, env: ENV, out: $stdout, err: $stderr)
        @argv = argv
        @env = env
        @out = out
        @err = err
        @log = Log.new(out:, err:)
      end

      # Returns the exit status.
      def run
        subcommand = Subcommands.load(@argv.first)
        subcommand ? subcommand.new(@argv.drop(1), env: @env, out: @out, err: @err).run : run_server_command
      rescue Error => e
        @log.failure(e)
        1
      rescue Interrupt
        INTERRUPTED # Ctrl-C while the application loads needs no backtrace.
      end

      private

      def run_server_command
        arguments = Arguments.new(@argv)
        case arguments.action
        when :help then @out.write(arguments.help)
        when :version then @out.write("oncilla #{VERSION}\n#{Features}\n")
        else serve(arguments)
        end
        0
      end

      def serve(arguments)
        settings = arguments.settings(@env)
      rescue Error => e
        raise unless Launcher.inherits_workers?

        Launcher.new(Config.load(files: [], env: @env, flags: arguments.layer), argv: @argv, log: @log).run(failure: e)
      else
        Launcher.new(settings, argv: @argv, log: @log).run
      end
    end
  end
end
