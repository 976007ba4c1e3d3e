# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../config/spelling"
require_relative "../config/types/quantity"
require_relative "flags"

module Oncilla
  module CLI
    # The command line of `oncillactl`, which is that of pumactl.
    # @api private
    class ControlArguments
      COMMANDS = {
        "start" => "Start the server",
        "status" => "Say whether it is running",
        "stop" => "Stop once the requests received are done",
        "halt" => "Stop now",
        "restart" => "Restart with new code, config and gems, or start if it is not running",
        "phased-restart" => "Replace the workers one by one",
        "reopen-log" => "Reopen the log files",
        "worker-count-up" => "Add a worker",
        "worker-count-down" => "Remove a worker",
        "info" => "Write every thread's backtrace to the server's log",
        "stats" => "Print the server's figures (control app only)",
        "gc-stats" => "Print the main process's GC.stat (control app only)",
        "gc" => "Collect the main process's garbage (control app only)",
        "thread-backtraces" => "Print the main process's backtraces (control app only)",
        "reload-worker-directory" => "Start later workers in the current release (control app only)",
        "refork" => "Make the busiest worker the template, and fork the others from it"
      }.freeze

      FLAGS = {
        state: ["-S", "--state PATH", "The server's state file"],
        pidfile: ["-P", "--pidfile PATH", "The server's pidfile"],
        pid: ["-p", "--pid PID", "The server's process id"],
        url: ["-C", "--control-url URL", "Address of the control app"],
        token: ["-T", "--control-token TOKEN", "Token of the control app"],
        config: ["-F", "--config-file PATH", "Config file that names the others, or - for none"],
        environment: ["-e", "--environment NAME", "Environment, which picks the config file"],
        timeout: ["--timeout TIME", "Time that an answer, or a stage of a restart, may take [90s]"]
      }.freeze

      # Longer than a boot may take by default, since a restarting server answers only after it.
      TIMEOUT = 90

      # The command is one of COMMANDS, "help" or "version".
      attr_reader :command, :flags, :help

      def initialize(argv)
        @flags = {}
        @quiet = false
        @wait = true
        @asked = nil
        parser = build_parser
        @help = parser.help
        words = Flags.parse(parser, argv, command: "oncillactl")
        @command = @asked || command_in(words)
      end

      def quiet? = @quiet

      def wait? = @wait

      def timeout
        Float(Config::Types::Duration.new.parse(flags.fetch(:timeout, TIMEOUT)) || TIMEOUT)
      rescue ConfigError => e
        raise ConfigError, "--timeout #{e.message}"
      end

      private

      def build_parser
        OptionParser.new("Usage: oncillactl [options] COMMAND\n\nCommands:", 30, "  ") do |parser|
          COMMANDS.each { |name, summary| parser.separator("  #{name.ljust(30)} #{summary}") }
          parser.separator("\nOptions:")
          FLAGS.each { |key, form| parser.on(*form) { |value| @flags[key] = value } }
          parser.on("--no-wait", "Return as soon as a restart has been asked for") { @wait = false }
          parser.on("-Q", "--quiet", "Print only the figures that were asked for, and errors") { @quiet = true }
          parser.on("-V", "--version", "Print the version") { @asked = "version" }
          parser.on("-h", "-H", "--help", "Print this help") { @asked = "help" }
        end
      end

      def command_in(words)
        raise ConfigError, "expected one command of #{COMMANDS.keys.join(", ")}." unless words.size == 1

        word = words.fetch(0)
        return word if COMMANDS.key?(word)

        remedy = Config::Spelling.suggestion(word.scrub, COMMANDS.keys) || "--help lists them."
        raise ConfigError, "`#{word}` is not a command. #{remedy}"
      end
    end
  end
end
