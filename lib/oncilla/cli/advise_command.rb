# frozen_string_literal: true

require_relative "../report/advice"
require_relative "subcommand"

module Oncilla
  module CLI
    # `oncilla advise`.
    # @api private
    class AdviseCommand < Subcommand
      USAGE = <<~TEXT
        Usage: oncilla advise [options] PERCENTAGE
               oncilla advise [options] LOG...

        Advises a thread count from an I/O percentage, such as 45 or 45%. From a GVL log or JSON access log, it also
        weighs stall and queue time, and advises heap sizes, YJIT and paths for `warm_up`. A LOG is a file, a folder,
        or - for standard input.

      TEXT
      REQUESTS = Config::Types::Count.new(min: 1, max: 1_000_000_000)
      # The keyword of Advice.for_log that each flag gives.
      GOALS = { "stall-goal": :stall_goal_ms, "queue-goal": :queue_goal_ms, "min-requests": :min_requests }.freeze

      private

      def define_flags(parser)
        parser.on("--json", "Print JSON")
        parser.separator("\nWith a log:")
        parser.on("--plan", "Print a plan for `oncilla bench` that tries the heap sizes, YJIT and paths")
        parser.on("--stall-goal MS", "Mean stall to allow a plain pool [#{Report::Advice::STALL_GOAL_MS}]") do |text|
          milliseconds("--stall-goal", text)
        end
        parser.on("--queue-goal MS", "Mean queue time to allow admission [#{Report::Advice::QUEUE_GOAL_MS}]") do |text|
          milliseconds("--queue-goal", text)
        end
        typed_flag(parser, "--min-requests COUNT", REQUESTS,
                   "Fewest requests to judge by [#{Report::Advice::MIN_REQUESTS}]")
        @filters = Report::Filter.define_flags(parser)
      end

      def perform(words)
        raise ConfigError, "give an I/O percentage, such as 45, or a log, such as log/gvl." if words.empty?

        text = words.map(&:b).join(" ") # The shell splits 45 % in two.
        percentage = Report::Advice::Percentage.new.meant?(text) && !File.exist?(text)
        show(percentage ? for_percentage(text) : for_log(words))
      end

      def show(advice)
        plan = advice.evidence&.warmth&.plan if @options[:plan]
        @out.write(plan || (@options[:json] ? json(advice.to_h) : advice.to_s))
      end

      def milliseconds(flag, text)
        with_unit = text.b.match?(/[a-z]/i) ? text : "#{text}ms"
        (Config::Types::Duration.new.parse(with_unit).to_f * 1000).round(3)
      rescue ConfigError
        raise ConfigError, "#{flag}: #{text.inspect} is not a time of 1 ms or more. Use such as 75, 75ms or 0.5s."
      end

      def goals = @options.slice(*GOALS.keys).transform_keys(GOALS)

      def for_log(paths)
        sources = paths.map { |path| path == "-" ? @input : path }
        Report::Advice.for_log(Report::Reader.new(sources, filter: Report::Filter.new(**@filters)), **goals)
      end

      def for_percentage(text)
        return Report::Advice.for_percentage(text) if @filters.empty? && goals.empty? && !@options[:plan]

        raise ConfigError, "goals, filters and --plan need a log. Leave them out, or name a log in its place."
      end
    end
  end
end
