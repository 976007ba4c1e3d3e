# frozen_string_literal: true

require "socket"

module Bench
  # Falcon with one worker, in the place of a Server. It has no config file, and does not say which port it got.
  class Falcon < Server
    def await_ready
      await("a listener") { system("curl", "-sfo", File::NULL, "--noproxy", "*", url("/up")) }
      self
    end

    def memory = Memory.new(File.read("/proc/#{pid}/task/#{pid}/children").split.first)

    private

    def command(_config_path, _bind, _args, rackup)
      @port, = Server.free_ports(1)
      ["bundle", "exec", "falcon", "serve", "--bind", url(""), "--count", "1", "--config", rackup]
    end
  end
end
