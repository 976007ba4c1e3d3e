# frozen_string_literal: true

require "json"
require "optparse"

require_relative "../config"
require_relative "../top/finder"
require_relative "../top/live"
require_relative "flags"

module Oncilla
  module CLI
    # `oncilla top`: reads its arguments, and shows a server live or once.
    # @api private
    class TopCommand
      PID = /\A[1-9]\d{0,8}\z/
      REQUEST_ID = /\A([1-9]\d{0,8})-\d+\z/
      INTERVAL = Config::Types::Duration.new(min: 0.05, max: 3600)
      TIMEOUT = Config::Types::Duration.new(min: 0.01, max: 3600)

      def initialize(argv, env:, out:, err:, input: $stdin)
        @argv = argv
        @env = env
        @out = out
        @err = err
        @input = input
        @options = { interval: 1, timeout: 2 }
      end

      def run
        words = Flags.parse(parser, @argv, subcommand: "top", into: @options)
        @options[:help] ? @out.write(parser.help) : show(pid_in(words))
        0
      rescue Errno::EPIPE
        0 # The reader, such as `head`, has had enough.
      end

      private

      def parser
        OptionParser.new("Usage: oncilla top [options] [PID]\n\nWatch a running server of this user.\n\n") do |flags|
          flags.on("--once", "Print once, as when the output is no terminal")
          flags.on("--json", "Print once, as JSON")
          flags.on("--backtrace ID", "Print the backtrace of a running request, or of `all`") { |id| request_id(id) }
          flags.on("--interval TIME", "Time between readings (default: 1s)") { read("--interval", INTERVAL, _1) }
          flags.on("--timeout TIME", "Time a process has to answer (default: 2s)") { read("--timeout", TIMEOUT, _1) }
          flags.on("--dir PATH", "The server's top_dir (default: $ONCILLA_TOP_DIR, or the server's default)")
          flags.on("-h", "--help", "Show this")
        end
      end

      def read(source, type, text) = Config::Types.at(source) { type.parse(text) }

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

      def folder
        option = Config::OPTIONS.fetch(:top_dir)
        source, text = @options.key?(:dir) ? ["--dir", @options[:dir]] : ["ONCILLA_TOP_DIR", @env["ONCILLA_TOP_DIR"]]
        path = text.to_s.empty? ? option.default : read(source, option.type, text)
        path or raise Error, "#{source} is off, so there is no socket to read. Give the server's `top_dir` with --dir."
        Control::SocketDirectory.new(path)
      end

      def show(pid)
        client = Top::Client.new(folder, timeout: @options[:timeout])
        sampler = Top::Sampler.new(client, Top::Finder.new(client).find(pid))
        return print_backtraces(sampler, @options[:backtrace]) if @options[:backtrace]
        return Top::Live.new(sampler, Top::Screen.new(@input, @out), interval: @options[:interval]).run if live?

        sampler.prime
        sleep @options[:interval]
        snapshot = sampler.snapshot
        @out.puts(@options[:json] ? JSON.pretty_generate(snapshot) : Top::Page.new(snapshot).lines)
      end

      def live? = !@options[:once] && !@options[:json] && @out.tty? && @input.tty? && @env["TERM"] != "dumb"

      def print_backtraces(sampler, id)
        snapshot = sampler.snapshot(backtraces: id)
        traced = snapshot[:requests].select { |request| request[:backtrace] }
        silent = snapshot[:workers].reject { |worker| worker[:answering] }.filter_map { |worker| worker[:pid] }
        explain_gaps(id, traced, silent)
        return @out.puts(JSON.pretty_generate(snapshot)) if @options[:json]

        @out.puts(traced.empty? ? "No backtraces." : traced.map { Top::Page.backtrace(_1).join("\n") }.join("\n\n"))
      end

      def explain_gaps(id, traced, silent)
        complaints = silent.select { |pid| id == "all" || id.start_with?("#{pid}-") }.map do |pid|
          "pid #{pid} gave no answer within #{Top::Text.duration(@options[:timeout])} (--timeout). " \
            "It is suspended, or its GVL is held."
        end
        return complaints.each { |text| Log.new(out: @out, err: @err).warn(text) } if id == "all"

        raise Error, complaints.first || "request #{id} is not running. It may have ended." if traced.empty?
      end
    end
  end
end
