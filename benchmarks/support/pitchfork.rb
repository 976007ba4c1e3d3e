# frozen_string_literal: true

require "socket"

module Bench
  # Pitchfork, in the place of a Server. The config is in its own DSL.
  class Pitchfork < Server
    def await_ready
      await("#{@workers} workers") { log.scan(/worker=\d+ .*ready/).size >= @workers }
      self
    end

    private

    def preamble = ["worker_processes #{@workers}"]

    def command(config_path, _bind, _args, rackup)
      @port, = Server.free_ports(1)
      ["bundle", "exec", "pitchfork", "-c", config_path, "-E", "production", "-l", "127.0.0.1:#{port}", rackup]
    end
  end
end
