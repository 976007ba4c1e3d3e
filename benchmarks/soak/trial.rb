# frozen_string_literal: true

require "fileutils"
require "net/http"

require_relative "failures"
require_relative "gauges"
require_relative "journal"
require_relative "traffic"

module Bench
  module Soak
    # Takes a Rails app through mixed traffic and restarts, stops it, and lists what went wrong.
    class Trial
      TIMEOUT = 5
      SETTLE = 15
      # What a worker opens for its first record and for Action Cable's first WebSocket, and keeps.
      LATE_DESCRIPTORS = { "worker GVL log" => 1, "worker anon_inode:[eventpoll]" => 1,
                           "worker anon_inode:[eventfd]" => 1, "worker pipe" => 2 }.freeze
      # Parts of the names of metrics that are 0 once the clients have left.
      ZEROS = %w[_shed crash unresponsive _connections _busy _queue_length].freeze

      # `counts` is label => number, and `findings` label => a list that should be empty.
      Result = Struct.new(:counts, :findings, :gauges)

      # `app` has the `rackup:` and `env:` of an app with the Rails example's actions, and the `pages:` to ask it for.
      # `config` is more lines for the server.
      def initialize(app, seconds:, restart_every:, workers: 2, pace: 1, config: "")
        @app = app
        @seconds = seconds
        @restart_every = restart_every
        @workers = workers
        @pace = pace
        @config = config
      end

      # The logs and readings stay in `evidence`, a folder, even if the run breaks off.
      def run(evidence: nil)
        Dir.mktmpdir("oncilla-soak") do |dir|
          @dir = dir
          Server.run("oncilla", **setup) do |server|
            @server = server
            measure
          ensure
            keep(evidence) if evidence
          end
        end
      end

      private

      attr_reader :server

      def setup
        Dir.mkdir(path("tmp"))
        env = @app.fetch(:env).merge("TMPDIR" => path("tmp"), "RAILS_MAX_THREADS" => "16")
        args = ["-b", "ssl://127.0.0.1:0?#{URI.encode_www_form(Bench.certify(@dir))}"]
        { rackup: marked_rackup, env:, workers: @workers, args:, config: <<~RUBY }
          preload_app! false
          warm_up(*#{public_paths.first(40)}, budget: 5)
          refork_after #{@pace * @restart_every * 3}
          http2 true
          compress true
          response_cache "4MiB"
          stream_heartbeat 0.3
          client_connection_limit 1000
          gvl_log #{path("gvl").inspect}
          request_timeout #{TIMEOUT}, grace: #{TIMEOUT}
          metrics "tcp://127.0.0.1:0"
          access_log #{path("access.log").inspect}, format: :json
          top_dir #{path("top").inspect}
          #{Journal::CONFIG}
          #{@config}
        RUBY
      end

      def public_paths = @app.fetch(:pages).filter_map { _1[:path] if _1[:status] == 200 && !_1[:cookie] }.uniq

      def marked_rackup
        File.write(path("config.ru"), <<~RUBY)
          require #{File.join(__dir__, "marks").dump}
          use Bench::Soak::Marks
          run Rack::Builder.parse_file(#{@app.fetch(:rackup).dump})
        RUBY
        path("config.ru")
      end

      def path(name) = File.join(@dir, name)

      def journal = Journal.new(server.log)

      def keep(folder)
        FileUtils.cp(Dir.glob(path("*.{log,jsonl}")), FileUtils.mkdir_p(folder).first)
        File.write(File.join(folder, "server.log"), server.log)
        File.write(File.join(folder, "gauges.tsv"), @gauges.to_tsv) if @gauges
      end

      def measure
        secure_url = server.await("the TLS listener") { server.log[%r{Listening on (https://\S+)}, 1] }
        leftovers = Leftovers.new(server, seconds: SETTLE)
        @gauges = Gauges.new(server) { server.worker_pids }
        (outcomes, unsent), unfinished = @gauges.during { amid_restarts { play(secure_url) } }
        result = Result.new({ "Exchanges" => outcomes.size, "Exchanges that k6 had no user for" => unsent,
                              **outcomes.flat_map(&:traits).tally.transform_keys { "Answers #{_1}" } },
                            { "Restarts that did not end" => unfinished }, @gauges)
        judge(result, outcomes, leftovers)
        result
      end

      def play(secure_url)
        File.write(path("pages.json"), JSON.generate(@app.fetch(:pages)))
        # Overdue requests fall between restarts, and then on one.
        Traffic.play(@dir, URL: server.url(""), SECURE_URL: secure_url, SECONDS: @seconds, TIMEOUT:,
                           PAGES: path("pages.json"), PACE: @pace, OVERDUE_EVERY: (2.5 * @restart_every).ceil - 3)
      end

      # Returns the block's value, and the errors of restarts. Those do not raise, which would leave k6 running.
      def amid_restarts(&)
        load = Thread.new(&).tap { |thread| thread.report_on_exception = false }
        started = Bench.now
        errors = (@restart_every...@seconds).step(@restart_every).zip(%w[USR1 USR2].cycle).filter_map do |due, signal|
          next if load.join([started + due - Bench.now, 0].max)

          server.restart(signal)
          warn "#{due} s: restarted on #{signal}"
        rescue Error, Errno::ESRCH => e
          "#{due} s: #{e.message.lines.first.chomp}"
        end
        [load.value, errors]
      end

      def judge(result, outcomes, leftovers)
        result.findings.update(find_leftovers(leftovers))
        receipts = JSON.parse(Net::HTTP.get(URI(server.url("/receipts"))))
        result.findings["Counters that disagree"] = settled { disagreements(outcomes) }
        server.stop
        result.findings["Processes after the stop"] = leftovers.survivors
        classify(result, Failures.new(outcomes, retirements: journal.retirements, receipts:))
        result.counts["Records in the access log"] = File.foreach(path("access.log")).count
      end

      # Gauges lag a little behind the last request.
      def settled
        Bench.poll(SETTLE) { yield.empty? } ? [] : yield
      end

      def classify(result, failures)
        result.counts.update("Restarts" => server.log.scan(/ Restarted$/).size,
                             "Workers replaced for an overdue request" => server.log.scan("Replacing it").size,
                             "Workers that became the template" => server.log.scan("to become the template").size,
                             "WebSockets ended by a retiring worker" => failures.cut.size)
        result.findings.update("Unexplained failures" => failures.unexplained,
                               "POSTs not run exactly once" => failures.miscounted,
                               "Unexpected lines in the log" => journal.unexpected,
                               "Temporary files left over" => Dir.glob("{tmp,top}/*", base: @dir))
      end

      def find_leftovers(leftovers)
        processes = leftovers.processes
        counts = leftovers.descriptors.map { |name| name.sub(%r{\S+/gvl/gvl-\S+}, "GVL log") }.tally
        descriptors = counts.flat_map do |name, count|
          ([name] * count).drop(LATE_DESCRIPTORS.fetch(name, 0) * @workers)
        end
        { "Processes left over" => processes, "Descriptors left over" => descriptors }
      end

      # The server's own account must match the clients', through every restart.
      def disagreements(outcomes)
        timeouts = outcomes.count { |outcome| %w[timeout overdue].include?(outcome.kind) && !outcome.fault }
        expected = { "timed_out" => timeouts, '"5xx"' => timeouts, **ZEROS.to_h { |name| [name, 0] } }
        metrics = Net::HTTP.get(URI("#{server.log[/Metrics on (\S+)/, 1]}/metrics")).lines(chomp: true).grep(/\A\w/)
        expected.flat_map do |name, count|
          lines = metrics.select { |line| line.include?(name) }
          (lines.empty? ? ["#{name} absent"] : lines.grep_v(/ #{count}\z/)).map { |line| "#{line}, not #{count}" }
        end
      end
    end
  end
end
