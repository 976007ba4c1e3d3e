# frozen_string_literal: true

require_relative "parity_case"

# Hooks, signals, stops and restarts, each with a pair of servers of its own.
class ProcessParityTest < ParityCase
  parallelize_me!

  MODES = { "single" => "workers 0", "cluster" => "workers 1\nsilence_single_worker_warning" }.freeze
  HOOKS = %w[before_fork before_worker_fork after_worker_fork before_worker_boot before_worker_shutdown after_booted
             before_restart after_stopped at_exit]
          .map { %(#{_1} { $stdout.syswrite("hook #{_1} \#{$$}\\n") }\n) }.join.freeze
  # Long enough to show that no short grace ends a stream.
  LONG_STREAM_SECONDS = 6

  MODES.each do |mode, config|
    %w[TERM INT HUP].each do |signal|
      compare("#{signal} during a request in #{mode} mode", body: "done") do |side|
        server = start(side, config: "#{config}\npidfile 'pid'\n#{HOOKS}")
        server.await_log("hook after_booted")
        client = hold(server, "/held?")
        begin_stop(server, signal)
        gate.open
        Observer.new(client).response.merge(ending(server), pidfile: File.exist?(server.path("pid")))
      end
    end

    compare("USR2 during a request in #{mode} mode", body: "done", variable: "set") do |side|
      server = start(side, config: "#{config}\nbefore_restart { ENV['NOTE'] = 'set' }")
      client = hold(server, "/held?")
      server.signal("USR2")
      gate.open
      Observer.new(client).response.merge(variable: server.await("the variable", timeout: 60) { restarted(server) })
    end
  end

  %w[HUP USR1 USR2 TTIN].each do |signal|
    compare("the app traps #{signal}", body: "hello") do |side|
      server = start(side, prelude: %(trap("#{signal}") { $stdout.syswrite("trapped\\n") }\n))
      server.signal(signal)
      server.await_log("trapped")
      observer(server).exchange(RawClient.request("GET", "/hello"))
    end
  end

  compare("the app chains a trap of TERM", hooks: ["trap"]) do |side|
    server = start(side, prelude: %(old = trap("TERM") { $stdout.syswrite("hook trap \#{$$}\\n") && old.call }\n))
    server.signal("TERM")
    ending(server)
  end

  compare("TERM without an exception", exit: 0) do |side|
    ending(start(side, config: "raise_exception_on_sigterm false").tap { _1.signal("TERM") })
  end

  compare("an app that fails to load", exit: 1) { ending(spawn_server(**options_for(_1, rackup: "raise 'failed'"))) }

  compare("a stop during long streams", "text/csv" => "firstlast", "text/event-stream" => "firstlast") do |side|
    server = start(side)
    streams = %w[text/csv text/event-stream].to_h do |type|
      [type, connect(server).send_request("GET", "/stream?type=#{type}&gate=#{gate.path}")]
    end
    heads = streams.transform_values { [_1.read_head, _1.read_chunk] }
    begin_stop(server, "TERM")
    # Only Oncilla has a grace to outlast.
    streams.values.last.silent_for?(LONG_STREAM_SECONDS) if side == :oncilla
    streams.size.times { gate.open }
    heads.to_h { |type, (head, first)| [type, "#{first}#{Observer.new(streams[type]).body(head)}"] }
  end

  compare("Ctrl-C in development with an upgraded socket", exit: 0, rest: "") do |side|
    server = start(side, env: { "RACK_ENV" => "development" })
    client = connect(server)
    client.send_request("GET", "/upgrade", headers: { "Connection" => "Upgrade", "Upgrade" => "websocket" }).read_head
    server.signal("INT")
    ending(server).merge(rest: client.read_to_end)
  end

  compare("a forced stop", status: 503) do |side|
    server = start(side, config: "force_shutdown_after 0.1")
    client = hold(server, "/held?")
    server.signal("TERM")
    Observer.new(client).response.slice(:status).merge(ending(server)).tap { gate.open }
  end

  compare("an error page in production", status: 500) do |side|
    observer(shared(side)).exchange(RawClient.request("GET", "/respond?response=error"))
  end

  { "development" => {}, "test" => {},
    "development behind a proxy" => { "X-Forwarded-For" => "192.0.2.1" } }.each do |name, headers|
    compare("an error page in #{name}", status: 500) do |side|
      response = connect(shared(side, env: { "RACK_ENV" => name[/\w+/] })).get("/respond?response=error", headers:)
      { status: response.status, backtrace: response.body.include?("responses.rb") }
    end
  end

  private

  # An answer shows that the traps are set.
  def start(side, prelude: "", **options)
    start_server(**options_for(side, rackup: prelude + RACK_APP, **options)).tap do |server|
      connect(server).get("/hello", headers: { "Connection" => "close" })
    end
  end

  def hold(server, target) = connect(server).send_request("GET", "#{target}gate=#{gate.path}").tap { gate.await }

  # Puma announces only some stops, but each closes idle connections.
  def begin_stop(server, signal)
    idle = connect(server).tap { _1.get("/hello") }
    server.signal(signal)
    idle.read_to_end(allow_reset: true)
  end

  def restarted(server)
    client = server.connect
    Observer.new(client).exchange(RawClient.request("GET", "/variable"))[:body].then { _1 if _1 == "set" }
  ensure
    client&.close
  end

  # Hooks have an order only within a process.
  def ending(server)
    status = server.await_exit
    own, workers = server.log.scan(/^hook (\w+) (\d+)/).partition { |_, pid| Integer(pid) == server.pid }
    { exit: status.exitstatus, signal: status.termsig, hooks: own.map(&:first), worker_hooks: workers.map(&:first) }
  end
end
