# frozen_string_literal: true

require_relative "../config"
require_relative "flags"
require_relative "subcommands"

module Oncilla
  module CLI
    # The command line, read by a parser that is built from the table of options.
    # @api private
    class Arguments
      USAGE = <<~TEXT
        Usage: oncilla [options] [config.ru]
               oncilla COMMAND [options]

        Serves a Rack application. Each option below is also a method in config/oncilla.rb and a variable:
        --head-limit 1MiB, `head_limit "1MiB"` and ONCILLA_HEAD_LIMIT=1MiB say the same.
        A SIZE is bytes, or such as 64KiB or 1GB. A TIME is seconds, or such as 500ms or 10min.
      TEXT

      # The action is :serve, :help or :version. The files are nil unless some, or none, were asked for.
      attr_reader :action, :files, :layer, :help

      # A block gets the parser, to add a command's own flags.
      def initialize(argv)
        @action = :serve
        @load_paths = []
        @layer = Config::Layer.new
        parser = build_parser
        yield parser if block_given?
        @help = parser.help
        take_rackup(Flags.parse(parser, argv, command: "oncilla"))
      end

      def settings(env) = loader(env).settings

      # Puts the directories of -I on the load path, and returns what will read the config files.
      def loader(env)
        $LOAD_PATH.unshift(*@load_paths)
        Config::Loader.new(files:, env: env.to_h, flags: layer, defaults: Config::Layer.new)
      end

      private

      def build_parser
        OptionParser.new(USAGE, 40, "  ") do |parser|
          parser.separator("\nCommands, each with its own --help:\n#{Subcommands.help}")
          parser.separator("\nGeneral:")
          define_general_flags(parser)
          Config::OPTIONS.sections.each do |title, options|
            parser.separator("\n#{title}:") if options.any?(&:flag)
            options.each { |option| define_flag(parser, option) }
          end
          parser.separator("\nPuma's other flags:")
          define_puma_flags(parser)
        end
      end

      def define_general_flags(parser)
        parser.on("-C", "--config PATH", "Config file to read; may be repeated") do |path|
          @files = path == "-" ? [] : [*files, path]
        end
        parser.on("--no-config", "Read no config file") { @files = [] }
        parser.on("-I", "--include PATH", "Directories for the load path, separated by colons") do |paths|
          @load_paths.unshift(*paths.split(":").reject(&:empty?).map { |path| File.absolute_path(path) })
        end
        parser.on("-V", "--version", "Print the version") { @action = :version }
        parser.on("-h", "--help", "Print this help") { @action = :help }
      end

      def define_puma_flags(parser)
        parser.on("--dir PATH", "The same as --directory") { |path| layer.set(:directory, path, source: "--dir") }
        parser.on("--restart-cmd COMMAND", "The same as --restart-command") do |command|
          layer.set(:restart_command, command, source: "--restart-cmd")
        end
        parser.on("-f", "--fork-worker[=COUNT]", "As --refork-after, and preload the application") do |count|
          layer.set(:fork_worker, count, source: "--fork-worker")
        end
        parser.on("--mold-worker[=COUNTS]", "As --refork-after") do |counts|
          layer.set(:mold_worker, counts, source: "--mold-worker")
        end
        parser.on("--extra-runtime-dependencies LIST", "Warn, and do nothing") do
          layer.warn_once(Config::PumaMethods.warning(:extra_runtime_dependencies), source: "the command line")
        end
      end

      def define_flag(parser, option)
        flag = option.flag or return
        type = option.type
        form = type.switch? ? flag.sub("--", "--[no-]") : "#{flag} #{type.placeholder}"
        summary = [option.summary, option.shown_default&.then { |default| "[#{default}]" }].compact.join(" ")
        parser.on(*[option.short, form, summary].compact) do |value|
          layer.set_loosely(option.name, *[value].compact, source: flag)
        end
      end

      def take_rackup(paths)
        raise ConfigError, "expected one rackup file, but got #{paths.join(", ")}. Name only one." if paths.size > 1

        layer.set(:rackup, paths.first, source: "the command line")
      end
    end
  end
end
