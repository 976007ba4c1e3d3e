# frozen_string_literal: true

require_relative "traffic"

# For the restart tests: releases that say their name, and ways to watch one replace another.
module RestartHelpers
  MODES = {
    single: "workers 0",
    preloaded: "workers 2\npreload_app! true",
    unpreloaded: "workers 2\npreload_app! false"
  }.freeze
  RESTARTED = /^Restarted$/
  FAILED = "Restart failed"

  def after_teardown
    @traffic&.abort
    super
  end

  private

  # A config.ru that echoes the body. The prelude runs as it loads.
  def release(name, prelude = nil)
    <<~RUBY
      #{prelude}
      name = "#{name}"
      run(lambda do |env|
        #{wait_at_gate} if env["PATH_INFO"] == "/held"
        [200, { "release" => name, "pid" => Process.pid.to_s }, [env["rack.input"]&.read.to_s]]
      end)
    RUBY
  end

  def wait_at_gate = "UNIXSocket.open(#{gate.path.inspect}, &:read)"

  # Code that the first boot, which is the trial, passes over.
  def after_trial(code) = %(File.exist?("tried") ? (#{code}) : File.write("tried", ""))

  def start(mode, config: nil, rackup: release("one"), env: {}, **options)
    @server = start_server(rackup:, config: [MODES.fetch(mode), *config].join("\n"),
                           env: Unbundled::VARIABLES.merge(env), **options)
  end

  def deploy(...) = server.write("config.ru", release(...))

  def configure(mode, *lines) = server.write("config/oncilla.rb", [MODES.fetch(mode), *lines].join("\n"))

  def point_current_at(folder)
    File.symlink(server.path(folder), server.path("next"))
    File.rename(server.path("next"), server.path("current"))
  end

  def restart(signal = "USR2", **options) = expecting(RESTARTED, **options) { server.signal(signal) }

  def fail_to_restart(signal = "USR2") = expecting(FAILED) { server.signal(signal) }

  def under_traffic(address = server.url, from: "one")
    @traffic = Traffic.new(server, address)
    @traffic.await(from)
    yield
    @traffic.finish
  end

  def get(address = server.url) = once(address, "GET", "/")

  def assert_serves(name, address = server.url)
    @traffic&.await(name)

    assert_equal name, server.await("release #{name}") { get(address)["release"].then { _1 if _1 == name } }
    assert_predicate server, :running?
  end

  def await_children(count)
    server.await("#{count} child processes") { children.then { |pids| pids if pids.size == count } }
  end

  def read_if_there(path)
    File.read(path)
  rescue Errno::ENOENT, Errno::ESRCH
    ""
  end
end
