# frozen_string_literal: true

# For a ServerTest whose `server` has a metrics listener on a TCP port.
module MetricsReading
  private

  def metrics_url = server.await_log(/Metrics on (\S+)/)[1]

  def check(path) = once(metrics_url, "GET", path)

  # Each sample's value, by its name and labels without the prefix.
  def metrics = check("/metrics").body.scan(/^oncilla_(\S+) (\S+)$/).to_h.transform_values { Float(_1) }

  # A client can have its response before the server has counted it.
  def assert_metrics(expected)
    Deadline.new.poll { metrics.slice(*expected.keys) == expected }

    assert_equal expected, metrics.slice(*expected.keys), -> { server.report }
  end
end
