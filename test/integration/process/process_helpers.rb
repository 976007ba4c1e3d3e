# frozen_string_literal: true

require_relative "../restart/restart_helpers"

# For tests that watch a server through its metrics listener and its log files.
module ProcessHelpers
  include RestartHelpers

  METRICS = 'metrics "tcp://127.0.0.1:0"'
  PROBES = 'metrics "unix://probes.sock"'

  private

  def metrics_url = server.log.scan(/^\* Metrics on (\S+)/).flatten.last || "unix://#{server.path("probes.sock")}"

  def check(path, address = metrics_url) = once(address, "GET", path)

  def statuses = %w[/livez /readyz].map { |path| check(path).status }

  # The value of the one series that matches.
  def metric(pattern) = Float(check("/metrics").body[/^oncilla_#{pattern}\S* (\S+)$/, 1])

  def hold_request = connect.send_request("GET", "/held").tap { gate.await }

  def signal_group(name) = Process.kill(name, -server.pid)

  def read(name) = read_if_there(server.path(name))
end
