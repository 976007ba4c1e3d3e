# frozen_string_literal: true

require_relative "../bench/output"
require_relative "../bench/session"
require_relative "../bench/tables"
require_relative "subcommand"

module Oncilla
  module CLI
    # `oncilla bench`.
    # @api private
    class BenchCommand < Subcommand
      USAGE = <<~TEXT
        Usage: oncilla bench [options] [PLAN.yml]
               oncilla bench [--out FOLDER] RESULTS.json

        Compares servers and their settings on the app in this folder, on loopback. Flags override a plan.
        Servers: oncilla, puma, unicorn, pitchfork, falcon, or any --command that listens on $PORT.
        Load comes from wrk, or from k6 with --think or --rate.

      TEXT

      def initialize(argv, **)
        super
        @argv = argv.map { |argument| argument.dup.force_encoding(Encoding::UTF_8).scrub }
        @texts = Hash.new { |hash, field| hash[field] = [] }
        @commands = []
      end

      private

      def define_flags(parser)
        Bench::Fields::ALL.each do |field|
          parser.on("#{flag(field)} #{field.type.placeholder.tr("|", "/")}", help(field)) { @texts[field] << _1 }
        end
        parser.on("--command COMMAND", "One more server; it may use $PORT, $WORKERS and $THREADS") { @commands << _1 }
        parser.on("--out FOLDER", "Where the JSON, CSV and HTML go [tmp/bench/DATE-TIME]")
      end

      def flag(field) = "--#{field.name.to_s.tr("_", "-")}"

      def help(field)
        plain = field.default && !field.summary.end_with?("]")
        plain ? "#{field.summary} [#{field.type.show(field.default)}]" : field.summary
      end

      def perform(words)
        path, another = words
        raise ConfigError, "#{another}: one plan at a time. Lists take commas, as in 1,10,50." if another

        path&.match?(/\.json\z/i) ? show(path.to_s) : measure(plan(path))
      end

      def plan(path)
        values = path ? Bench::PlanFile.read(path) : {} #: Bench::record
        flags = flag_values
        values[:servers] &&= values[:servers].map { |entry| entry.except(*flags.slice(:workers, :threads).keys) }.uniq
        values.merge!(flags) { |_, kept, given| given.is_a?(Hash) ? kept.merge(given) : given }
        commands = @commands.map { |command| Config::Types.at("--command") { Bench::Types::SERVER.parse({ command: }) } }
        Bench::Plan.new(commands:, **values)
      end

      def flag_values
        @texts.to_h do |field, texts|
          several = field.type.is_a?(Bench::Types::List) || field.type.is_a?(Bench::Types::Pairs)
          [field.name, Config::Types.at(flag(field)) { field.type.parse(several ? texts : texts.last) }]
        end
      end

      def show(path)
        raise ConfigError, "results take no flag but --out. To measure, name a plan." if (@texts.keys + @commands).any?

        results = Bench::Results.read(path)
        folder = @options[:out]
        deliver(results, folder && Bench::Output.new(folder, source: path))
      end

      def measure(plan)
        session = Bench::Session.new(plan, env: @env)
        output = Bench::Output.new(@options[:out] || Time.now.strftime("tmp/bench/%F-%H%M%S"))
        begin
          session.run(@err)
        ensure
          deliver(session.results, output) if session.results.measurements.any?
        end
      end

      def deliver(results, output)
        output&.write(results)
        @err.write("Wrote #{output.paths.join(", ")}\n\n") if output
      ensure
        @out.write(Bench::Tables.new(results).to_s)
      end
    end
  end
end
