# frozen_string_literal: true

require_relative "../config"
require_relative "../top/finder"
require_relative "../top/live"
require_relative "subcommand"

module Oncilla
  module CLI
    # `oncilla top`: reads its arguments, and shows a server live or once.
    # @api private
    class TopCommand < Subcommand
      USAGE = "Usage: oncilla top [options] [PID]\n\nWatch a running server of this user.\n\n"
      PID = /\A[1-9]\d{0,8}\z/
      REQUEST_ID = /\A([1-9]\d{0,8})-\d+\z/
      INTERVAL = Config::Types::Duration.new(min: 0.05, max: 3600)
      TIMEOUT = Config::Types::Duration.new(min: 0.01, max: 3600)

      private

      def define_flags(parser)
        @options.update(interval: 1, timeout: 2)
        parser.on("--once", "Print once, as when the output is no terminal")
        parser.on("--json", "Print once, as JSON")
        parser.on("--backtrace ID", "Print the backtrace of a running request, or of `all`") { |id| request_id(id) }
        typed_flag(parser, "--interval TIME", INTERVAL, "Time between readings [1s]")
        typed_flag(parser, "--timeout TIME", TIMEOUT, "Time a process has to answer [2s]")
        parser.on("--dir PATH", "The server's top_dir [$ONCILLA_TOP_DIR, or the server's default]")
      end

      def request_id(text)
        id = text.strip
        return id if id == "all" || REQUEST_ID.match?(id)

        raise Error, "--backtrace: #{text.inspect} is no request's id. Use one that `oncilla top` lists, or `all`."
      end

      def pid_in(words)
        return @options[:backtrace]&.slice(REQUEST_ID, 1)&.to_i if words.empty?

        text = words.join(" ").strip
        PID.match?(text) ? text.to_i : raise(Error, "#{text.inspect} is not a pid. Give one number, or leave it out.")
      end

      def directory
        option = Config::OPTIONS.fetch(:top_dir)
        source, text = @options.key?(:dir) ? ["--dir", @options[:dir]] : ["ONCILLA_TOP_DIR", @env["ONCILLA_TOP_DIR"]]
        path = text.to_s.empty? ? option.default : Config::Types.at(source) { option.type.parse(text) }
        path or raise Error, "#{source} is off, so there is no socket to read. Give the server's `top_dir` with --dir."
        Control::SocketDirectory.new(path)
      end

      def perform(words)
        pid = pid_in(words)
        client = Top::Client.new(directory, timeout: @options[:timeout])
        sampler = Top::Sampler.new(client, Top::Finder.new(client).find(pid))
        return print_backtraces(sampler, @options[:backtrace]) if @options[:backtrace]
        return Top::Live.new(sampler, Top::Screen.new(@input, @out), interval: @options[:interval]).run if live?

        sampler.prime
        sleep @options[:interval]
        snapshot = sampler.snapshot
        @out.puts(@options[:json] ? json(snapshot) : Top::Page.new(snapshot).lines)
      end

      def live? = !@options[:once] && !@options[:json] && @out.tty? && @input.tty? && @env["TERM"] != "dumb"

      def print_backtraces(sampler, id)
        snapshot = sampler.snapshot(backtraces: id)
        traced = snapshot[:requests].select { |request| request[:backtrace] }
        silent = snapshot[:workers].reject { |worker| worker[:answering] }.filter_map { |worker| worker[:pid] }
        report_missing(id, traced, silent)
        return @out.puts(json(snapshot)) if @options[:json]

        @out.puts(traced.empty? ? "No backtraces." : traced.map { Top::Page.backtrace(_1).join("\n") }.join("\n\n"))
      end

      def report_missing(id, traced, silent)
        problems = silent.select { |pid| id == "all" || id.start_with?("#{pid}-") }.map do |pid|
          "pid #{pid} gave no answer within #{Format.duration(@options[:timeout])} (--timeout). " \
            "It is suspended, or its GVL is held."
        end
        return problems.each { |text| Log.new(out: @out, err: @err).warn(text) } if id == "all"

        raise Error, problems.first || "request #{id} is not running. It may have ended." if traced.empty?
      end
    end
  end
end
