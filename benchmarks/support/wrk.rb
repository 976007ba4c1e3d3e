# frozen_string_literal: true

require "open3"

module Bench
  # Closed-loop load from wrk.
  module Wrk
    # The flags that `rate` reads.
    FLAGS = {
      seconds: [10, "Length of a measurement"],
      warmup: [3, "Seconds of load before it"],
      connections: [100, "Kept-alive connections"],
      client_cpus: ["1", "CPUs for wrk, as a list for taskset"]
    }.freeze

    # Requests a second, after a warm-up.
    def self.rate(url, flags, headers: [])
      load = { connections: flags.connections, cpus: flags.client_cpus, headers: }
      run(url, seconds: flags.warmup, **load)
      sleep 0.5 # Requests that the warm-up left waiting would slow the measurement.
      run(url, seconds: flags.seconds, **load)
    end

    # Requests a second.
    def self.run(url, **load) = report(url, **load)[%r{^Requests/sec:\s+([\d.]+)}, 1].to_f

    # The number of requests that were answered.
    def self.count(url, **load) = report(url, **load)[/(\d+) requests in/, 1].to_i

    # The rate, and the number of failures.
    def self.tally(url, **load)
      text = output(url, **load)
      { rate: text[%r{^Requests/sec:\s+([\d.]+)}, 1].to_f,
        failures: text.scan(/(?:connect|read|write|timeout|responses:) (\d+)/).flatten.sum(&:to_i) }
    end

    # A run with any failed request is an error, since failing can be quicker than serving.
    def self.report(url, **load)
      text = output(url, **load)
      text.match?(/Socket errors|Non-2xx| 0 requests in/) ? raise(Error, "wrk failed:\n#{text}") : text
    end

    def self.output(url, seconds:, connections:, cpus:, headers: [])
      text, status = Open3.capture2e("taskset", "-c", cpus, "wrk", "--threads", "1", "--timeout", "60s",
                                     *headers.flat_map { |line| ["--header", line] },
                                     "--connections", connections.to_s, "--duration", "#{seconds}s", url)
      status.success? ? text : raise(Error, "wrk failed:\n#{text}")
    end
    private_class_method :report, :output
  end
end
