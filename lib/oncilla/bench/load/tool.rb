# frozen_string_literal: true

require "fileutils"
require "json"

require_relative "../child"

module Oncilla
  module Bench
    # A load tool, run with a script that writes its figures as JSON. Requests reach it in files, where no other user
    # can read a cookie.
    # @api private
    class Tool
      # For the tool to start and to end, beyond the load and its slowest request.
      GRACE = 60

      def initialize(plan, env:, scratch:)
        @plan = plan
        @env = env
        @scratch = scratch
      end

      # Yields the share done, twice a second. A warm-up is not `paced`.
      def run(point, server:, seconds:, paced: true, &progress)
        FileUtils.rm_f(summary_path)
        before = children_cpu
        started = Clock.now
        line = command(point, server.port, seconds, paced)
        log = File.join(@scratch, "load.log")
        Child.run(line, env: @env, folder: @scratch, log:, cpus: @plan.load_cpus, stop_timeout: 1) do |child|
          await(child, started, seconds, &progress)
        end
        busy = (children_cpu - before) / (Clock.now - started)
        JSON.load_file(summary_path, symbolize_names: true)
            .merge(load_cpus_used: busy.round(3), load_cpu_share: (busy / processors(point)).round(3))
      end

      private

      def summary_path = File.join(@scratch, "summary.json")

      def children_cpu = Process.times.then { |times| times.cutime + times.cstime }

      def await(child, started, seconds)
        until child.ends_within?(0.5)
          elapsed = Clock.now - started
          raise Error, "#{name} did not end, and #{child.fate}" if elapsed > seconds + @plan.timeout.to_f + GRACE

          yield [elapsed / seconds, 1.0].min
        end
        raise Error, "#{name} #{child.fate}" unless File.size?(summary_path)
      end

      def write(name, text) = File.join(@scratch, name).tap { |path| File.binwrite(path, text) }
    end

    # Load as fast as the server answers.
    # @api private
    class Wrk < Tool
      SCRIPT = File.join(__dir__.to_s, "wrk.lua")

      def name = "wrk"

      # wrk counts an answer that ends with its connection, as Unicorn's do, as a failed read too.
      def run(point, server:, **options)
        summary = super
        failures = summary.fetch(:failures)
        answers = summary.fetch(:requests) + failures.fetch(:status) + failures.fetch(:timeout)
        share = server.closing_share(point.traffic)
        # The end of the load cuts a mix's turn short, and catches requests in flight.
        closings = share.zero? ? 0 : [(answers * share).ceil + point.concurrency + 1, answers].min
        failures[:read] = [failures.fetch(:read) - closings, 0].max
        summary
      end

      private

      def command(point, port, seconds, _paced)
        files = point.traffic.requests.map.with_index do |request, index|
          write("request#{index}", bytes(request, port))
        end
        ["wrk", "--threads", processors(point).to_s, "--connections", point.concurrency.to_s,
         "--duration", seconds.to_s, "--timeout", @plan.timeout.ceil.to_s, "--script", SCRIPT,
         "http://#{Servers::HOST}:#{port}", "--", *files]
      end

      # wrk drops the connections that do not divide among its threads.
      def processors(point)
        most = [@plan.processors.for_load / (@plan.load_cpus ? 1 : 4), 1].max
        most.downto(1).find { |threads| (point.concurrency % threads).zero? } || 1
      end

      def bytes(request, port)
        implied = { "Host" => "#{Servers::HOST}:#{port}", "Content-Length" => request.body&.bytesize }.compact
        fields = [*request.headers, *implied].uniq { |field| field.first.downcase }.map { |field| field.join(": ") }
        ["#{request.verb} #{request.path} HTTP/1.1", *fields, "", request.body.to_s].map(&:b).join("\r\n")
      end
    end

    # Load from users who pause, or at a fixed rate of arrivals.
    # @api private
    class K6 < Tool
      SCRIPT = File.join(__dir__.to_s, "k6.js")

      def name = "k6"

      private

      def command(point, port, seconds, paced)
        load = { origin: "http://#{Servers::HOST}:#{port}", requests: point.traffic.requests.map(&:to_h), seconds:,
                 users: point.concurrency, timeout: @plan.timeout, rate: (point.rate if paced),
                 think: paced ? @plan.think : 0 }
        ["k6", "run", "--quiet", "--no-usage-report", "--address=",
         "--env=LOAD=#{write("load.json", JSON.generate(load))}", SCRIPT]
      end

      def processors(_point) = @plan.processors.for_load
    end
  end
end
