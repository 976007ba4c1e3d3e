# frozen_string_literal: true

require "open3"

module Bench
  # Closed-loop load from h2load. Thruster needs a name with a dot, so every server gets one.
  module H2load
    HOST = "bench.test"

    # Requests a second. Over HTTP/1.1, each stream is a connection.
    def self.rate(server, flags, connections:, streams:, http1: false)
      shape = http1 ? ["--h1", "-c", connections * streams] : ["-c", connections, "-m", streams]
      words = ["taskset", "-c", flags.client_cpus, "h2load", *shape, "-D", flags.seconds,
               "--warm-up-time", flags.warmup,
               "--connect-to", "127.0.0.1:#{server.port}", server.url.sub("127.0.0.1", HOST)]
      text, = Open3.capture2e(*words.map(&:to_s))
      whole = text.match?(/ [1-9]\d* 2xx, 0 3xx, 0 4xx, 0 5xx/) &&
              text.include?("protocol: #{http1 ? "http/1" : "h2"}")
      whole ? text[%r{([\d.]+) req/s}, 1].to_f : raise(Error, "h2load failed on #{server.name}:\n#{text}")
    end
  end
end
