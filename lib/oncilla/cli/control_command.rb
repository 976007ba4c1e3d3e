# frozen_string_literal: true

require_relative "../control/target"
require_relative "../logging/backtraces"
require_relative "../logging/log"
require_relative "../version"
require_relative "control_arguments"
require_relative "restart_wait"

module Oncilla
  module CLI
    # The `oncillactl` command. It uses the control app if there is one, and otherwise a signal.
    # @api private
    class ControlCommand
      SIGNALS = { "stop" => "TERM", "halt" => "QUIT", "restart" => "USR2", "phased-restart" => "USR1",
                  "refork" => "URG" }.freeze
      ONLY_SIGNALS = { "info" => Backtraces::SIGNAL, "reopen-log" => "HUP", "worker-count-up" => "TTIN",
                       "worker-count-down" => "TTOU" }.freeze
      SUSPENDING = %w[TTIN TTOU].freeze
      PRINTED = %w[stats gc-stats thread-backtraces].freeze
      SERVER_FLAGS = { state: "--state", pidfile: "--pidfile", url: "--control-url", token: "--control-token",
                       config: "--config", environment: "--environment" }.freeze
      SERVER = File.expand_path("../../../exe/oncilla", __dir__.to_s)

      def initialize(argv, env: ENV, out: $stdout, err: $stderr)
        @argv = argv
        @env = env
        @out = out
        @err = err
      end

      # Returns the exit status.
      def run
        @arguments = ControlArguments.new(@argv)
        @target = Control::Target.new(@arguments.flags) { settings }
        perform(@arguments.command)
      rescue Error => e
        Log.new(out: @out, err: @err).failure(e)
        1
      end

      private

      def perform(command)
        case command
        when "start" then return start
        when "help" then @out.write(@arguments.help)
        when "version" then @out.write("oncillactl #{VERSION}\n")
        when "status" then status
        when "restart", "phased-restart" then restart(command)
        else deliver(command)
        end
        0
      rescue Control::Client::Absent
        command == "restart" ? start : raise
      end

      def restart(command)
        wait = prepare_wait if @arguments.wait?
        deliver(command)
        say("Restarted. Release #{wait.finish} serves") if wait
      end

      def prepare_wait
        url = @target.url
        status = if url
                   RestartStatus::OverControlApp.new(client(url))
                 else
                   RestartStatus::OverTopSocket.new(@target.pid,
                                                    @env)
                 end
        RestartWait.new(status, timeout: @arguments.timeout) { |stage| say(stage) }.tap(&:prepare)
      rescue RestartStatus::Unavailable => e
        Log.new(out: @out,
                err: @err).warn("Cannot wait for the server, since #{e.message}. See its log for the outcome.")
        nil
      end

      def status
        (url = @target.url) ? Control::Client.new(url, token: nil, timeout: @arguments.timeout).reach : @target.pid
        say("Oncilla is started")
      end

      def deliver(command)
        url = @target.url unless ONLY_SIGNALS.key?(command)
        body = url ? client(url).request(command) : signal(command)
        say("Command #{command} sent success")
        @out.write("#{body}\n") if PRINTED.include?(command)
      end

      def client(url) = Control::Client.new(url, token: @target.token, timeout: @arguments.timeout)

      def signal(command)
        name = SIGNALS.merge(ONLY_SIGNALS).fetch(command) do
          raise Error, "`#{command}` needs the control app. Add `activate_control_app` to the server's config, " \
                       "and give its state file with -S or its address with -C."
        end
        refuse_untrapped(command, name)
        Process.kill(name, @target.pid)
      rescue Errno::ESRCH
        raise Control::Client::Absent, "Oncilla is not running: it has just ended."
      end

      def refuse_untrapped(command, name)
        return unless [*SUSPENDING, "URG"].include?(name) && @target.untrapped?(name)
        raise Error, "`#{command}` needs a server with workers and `refork_after`." if name == "URG"

        raise Error, "`#{command}` needs a server with workers, and would suspend this one. Set `workers` first."
      end

      # A restart runs the program and the arguments that the server started with, so these become `oncilla`'s.
      def start
        require_relative "command"
        $PROGRAM_NAME = SERVER
        given = @arguments.flags.slice(*SERVER_FLAGS.keys).flat_map { |key, value| [SERVER_FLAGS.fetch(key), value] }
        given << "--quiet" if @arguments.quiet?
        Command.new(given, env: @env, out: @out, err: @err).run
      end

      def settings
        require_relative "../../oncilla"
        flags = Config::Layer.new.set(:environment, @arguments.flags[:environment], source: "--environment")
        files = @arguments.flags[:config]&.then { |path| [path] - ["-"] }
        Config.load(files:, env: @env, flags:)
      end

      def say(line) = (@out.write("#{line}\n") && @out.flush unless @arguments.quiet?)
    end
  end
end
