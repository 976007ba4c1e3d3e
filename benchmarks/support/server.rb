# frozen_string_literal: true

require "oncilla/bench/child"
require "socket"
require "tmpdir"

require_relative "process_tree"

module Bench
  # An Oncilla or Puma process on a free loopback port, in production mode with YJIT. Both read the same config.
  class Server
    NAMES = %w[oncilla puma].freeze
    BOOT_SECONDS = 180
    STOP_SECONDS = 30
    WORKER_BOOTED = /Worker (\d+) \((?:pid|PID:) (\d+)\) booted/

    # The shell that runs a benchmark must not configure the servers.
    SETTING_VARIABLES = /\A(ONCILLA_|PUMA_|(RAILS_)?(MIN|MAX)_THREADS\z|(APP|RACK|RAILS)_ENV\z|WEB_CONCURRENCY\z)/

    # Yields a ready server, stops it, and returns the block's value.
    #
    # rackup::  path of a config.ru, whose folder becomes the working directory
    # config::  text in Puma's DSL
    # workers:: how many workers to fork and wait for; 0 is single mode
    # scheme::  of the bind: "tcp" or "ssl"
    # query::   options of the bind, such as "?reuse_port=true"
    # cpus::    a list for taskset, such as "0" or "0-3"; nil leaves the server unpinned
    # env::     more variables, such as the BUNDLE_GEMFILE of the app
    def self.run(name, **options)
      Dir.mktmpdir("oncilla-bench") do |dir|
        server = new(name, dir, **options)
        yield server.await_ready
      ensure
        server&.stop
        server&.processes&.kill
      end
    end

    def self.free_ports(count)
      Array.new(count) { TCPServer.new("127.0.0.1", 0) }.map { |socket| socket.addr[1].tap { socket.close } }
    end

    attr_reader :name, :pid, :port

    def initialize(name, dir, rackup:, config: "", workers: 0, scheme: "tcp", query: "", cpus: nil, env: {}, args: [])
      @name = name
      @workers = workers
      @scheme = scheme
      @log_path = File.join(dir, "server.log")
      config_path = File.join(dir, "config.rb")
      File.write(config_path, ["$stdout.sync = true", *preamble, config, ""].join("\n"))
      words = command(config_path, "#{scheme}://127.0.0.1:0#{query}", args, rackup)
      @child = Oncilla::Bench::Child.new(words, env: variables.merge(env), folder: File.dirname(rackup),
                                                log: @log_path, cpus:)
      @pid = @child.pid
    end

    def await_ready
      await("a listener") { @port = log[%r{Listening on (?:https?|ssl)://127\.0\.0\.1:(\d+)}, 1]&.to_i }
      await("#{@workers} workers") { boots.size >= @workers }
      self
    end

    # Polls until the block gives a truthy value.
    def await(description, seconds: BOOT_SECONDS)
      done = Bench.poll(seconds) do
        @child.alive? ? yield : raise(Error, "#{name} exited while we waited for #{description}:\n#{log}")
      end
      done or raise Error, "Waited #{seconds} s in vain for #{description} from #{name}:\n#{log}"
    end

    # Restarts a cluster with USR1 or USR2, and returns once every worker has a successor.
    def restart(signal_name)
      booted = boots.size
      announced = announced_restarts
      signal(signal_name)
      await("a restart on #{signal_name}") do
        boots.size >= booted + @workers && (name == "puma" || announced_restarts > announced)
      end
    end

    # The newest worker of each index, by the log.
    def worker_pids = boots.to_h.values.map(&:to_i)

    def template_pid = log.scan(/Template \(pid (\d+)\) is ready/).last&.first&.to_i

    def processes = ProcessTree.new(pid, @log_path)

    def url(path = "/") = "http#{"s" if @scheme == "ssl"}://127.0.0.1:#{port}#{path}"

    def log = File.read(@log_path).scrub

    def memory = Memory.new(pid)

    def signal(name) = Process.kill(name, pid)

    def stop
      signal("TERM") if @child.alive?
      return if @child.ends_within?(STOP_SECONDS)

      warn "#{name} did not stop within #{STOP_SECONDS} s, and is being killed"
      @child.stop(0)
    end

    private

    # The config may say otherwise.
    def preamble = ["workers #{@workers}", *("threads :auto" if name == "oncilla")]

    def command(config_path, bind, args, rackup)
      ["bundle", "exec", name, "-C", config_path, "-e", "production", "-b", bind, *args, rackup]
    end

    def boots = log.scan(WORKER_BOOTED)

    def announced_restarts = log.scan(/\bRestarted\b/).size

    def variables
      Bundler.original_env.reject { |variable, _| variable.match?(SETTING_VARIABLES) }
             .merge("BUNDLE_GEMFILE" => File.join(ROOT, "Gemfile"), "RUBY_YJIT_ENABLE" => "1")
    end
  end
end
