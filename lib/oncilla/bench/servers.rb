# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../config/spelling"

module Oncilla
  module Bench
    # The servers that can be compared, and how each is configured and started.
    # @api private
    module Servers
      HOST = "127.0.0.1"

      # A server from a gem of the same name, with workers and no threads.
      class Server
        attr_reader :name

        def initialize(name)
          @name = name
        end

        def gem? = true

        def version_command = nil

        def config_file = "config/#{name}.rb"

        def worker_counts(counts) = counts

        def thread_counts(_counts) = [nil]

        # What a benchmark's config has before the lines that are being compared.
        def preamble(_port) = []
      end

      # In Puma's terms, one serving process is no worker.
      class Puma < Server
        USUAL_THREADS = [3, 5, 16].freeze

        def thread_counts(counts) = counts&.grep(Integer)&.then { _1 if _1.any? } || USUAL_THREADS

        def config(setup)
          threads = setup.threads == "auto" ? "threads :auto" : "threads #{setup.threads}, #{setup.threads}"
          setup.workers == 1 ? ["workers 0", threads] : ["workers #{setup.workers}", threads, "preload_app!"]
        end

        def preamble(port) = [%(bind "tcp://#{HOST}:#{port}")]

        def arguments(plan, _setup, _port, config) = ["-C", config, "-e", plan.environment, plan.rackup]
      end

      # It takes Puma's config and flags.
      class OncillaServer < Puma
        def thread_counts(counts) = counts || ["auto"]
      end

      # Pitchfork is a fork of it, and always preloads.
      class Unicorn < Server
        def config(setup) = ["worker_processes #{setup.workers}", ("preload_app true" if name == "unicorn")].compact

        def preamble(port) = [%(listen "#{HOST}:#{port}")]

        def arguments(plan, _setup, _port, config)
          ["-c", config, "-E", plan.environment, ("-N" if name == "unicorn"), plan.rackup].compact
        end
      end

      # It takes flags alone.
      class Falcon < Server
        def config_file = nil

        def config(setup) = ["falcon serve --count #{setup.workers}"]

        def arguments(plan, setup, port, _config)
          ["serve", "--bind", "http://#{HOST}:#{port}", "--count", setup.workers.to_s, "--config", plan.rackup]
        end
      end

      # A shell command that listens on $PORT. It is swept over $WORKERS and $THREADS if it names them.
      class Command < Server
        attr_reader :line, :version_command

        def initialize(entry)
          @line = entry.fetch(:command)
          @version_command = entry[:version_command]
          super(entry.fetch(:name) { line.gsub(/\s+/, " ").strip })
        end

        def gem? = false

        def config_file = nil

        def worker_counts(counts) = line.match?(/\$\{?WORKERS\b/) ? counts : [nil]

        def thread_counts(counts) = line.match?(/\$\{?THREADS\b/) ? Puma.new(name).thread_counts(counts) : [nil]

        def config(setup)
          [line.gsub(/\$(?:\{(WORKERS|THREADS)\}|(WORKERS|THREADS)\b)/) { setup.variables.fetch(_1[/\w+/]) }]
        end
      end

      KNOWN = [OncillaServer.new("oncilla"), Puma.new("puma"), Unicorn.new("unicorn"), Unicorn.new("pitchfork"),
               Falcon.new("falcon")].to_h { |server| [server.name, server] }.freeze

      # The server for an entry under `servers`.
      def self.find(entry)
        name = entry[:name].to_s.downcase
        server = entry[:command] ? Command.new(entry) : KNOWN[name] || unknown(name)
        return server if server.config_file || !entry[:config]

        raise ConfigError, "servers: #{server.name} has no config file here. Remove `config`, and use a `command`."
      end

      def self.unknown(name)
        remedy = Config::Spelling.suggestion(name, KNOWN.keys) || "Use #{KNOWN.keys.join(", ")}, or give a command."
        raise ConfigError, "servers: #{name.inspect} is not known. #{remedy}"
      end
      private_class_method :unknown
    end
  end
end
