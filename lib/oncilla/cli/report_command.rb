# frozen_string_literal: true

require_relative "../base/progress_bar"
require_relative "../report"
require_relative "../report/page"
require_relative "../report/tables"
require_relative "subcommand"

module Oncilla
  module CLI
    # `oncilla report`.
    # @api private
    class ReportCommand < Subcommand
      USAGE = <<~TEXT
        Usage: oncilla report [options] [FOLDER or FILE...]

        Shows where requests' time went. Reads GVL logs and JSON access logs, plain or gzipped.
        With no file, or with -, reads standard input.

      TEXT
      TOP = 10
      # Any other word after --html is a log to read, and must not be written over.
      PAGE_NAME = /\.html?\z/i
      COUNT = Config::Types::Count.new(min: 1)

      private

      def define_flags(parser)
        @filters = Report::Filter.define_flags(parser)
        typed_flag(parser, "--top COUNT", COUNT, "Routes to show in text and on the page [#{TOP}]")
        typed_flag(parser, "--max-routes COUNT", COUNT, "Routes to keep apart [#{Report::Routes::LIMIT}]")
        parser.on("--json", "Print JSON")
        parser.on("--html [FILE.html]", "Write a page with charts, or print it") { |name| name || true }
      end

      def perform(paths)
        raise ConfigError, "--json and --html exclude each other. Choose one." if @options[:json] && @options[:html]

        page, log = [@options[:html]].grep(String).partition { |name| PAGE_NAME.match?(name) }
        report = render(analyze(sources(log + paths)))
        page.empty? ? @out.write(report) : save(report, page.fetch(0))
      end

      def sources(paths)
        return paths.map { |path| path == "-" ? @input : path } if paths.any?
        raise ConfigError, "no log to read. Name a folder or file, or pipe a log in." if @input.tty?

        [@input]
      end

      def analyze(sources)
        ProgressBar.show(@err) do |bar|
          progress = ->(done, total) { bar.draw("Reading", (done.fdiv(total) if total&.positive?)) }
          reader = Report::Reader.new(sources, filter: Report::Filter.new(**@filters), progress:)
          Report::Analysis.new(reader, max_routes: @options.fetch(:"max-routes", Report::Routes::LIMIT))
        end
      end

      def render(analysis)
        return json(analysis.to_h) if @options[:json]

        (@options[:html] ? Report::Page : Report::Tables).new(analysis, top: @options.fetch(:top, TOP)).to_s
      end

      def save(report, path)
        File.binwrite(path, report)
      rescue SystemCallError => e
        raise Error, "cannot write #{path}: #{SystemError.reason(e)}. Name a file that this user can write to."
      else
        @out.write("Wrote #{path}\n")
      end
    end
  end
end
