# frozen_string_literal: true

require "oncilla/bench/child"
require "tmpdir"

module Bench
  # Runs nginx or HAProxy in a folder of its own.
  module Proxy
    BOOT_SECONDS = 10

    # Yields the process and the folder once the log matches `ready`. The config is proxy.conf, and the log proxy.log.
    def self.run(command, config:, ready:)
      Dir.mktmpdir("oncilla-bench") do |folder|
        File.write("#{folder}/proxy.conf", config)
        log = "#{folder}/proxy.log"
        env = { "PATH" => "#{ENV.fetch("PATH")}:/usr/sbin" }
        line = ["sh", "-c", "exec #{command}"]
        Oncilla::Bench::Child.run(line, env:, folder:, log:, cpus: nil, stop_timeout: BOOT_SECONDS) do |child|
          Bench.poll(BOOT_SECONDS) { File.read(log).match?(ready) || !child.alive? }
          raise Error, "`#{command}` #{child.fate}\n`bin/setup test` installs it." unless File.read(log).match?(ready)

          yield child, folder
        end
      end
    end
  end
end
