# frozen_string_literal: true

# Loaded first by every benchmark.

require "bundler/setup"

# Measures Oncilla beside Puma, on Linux and on loopback.
module Bench
  ROOT = File.expand_path("../..", __dir__)

  # A measurement that cannot be taken, or cannot be trusted.
  class Error < StandardError; end

  def self.app(name) = File.join(ROOT, "benchmarks/apps", "#{name}.ru")

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  # Polls until the block gives a truthy value, and returns it. Returns nil once the time is up.
  def self.poll(seconds)
    deadline = now + seconds
    until (value = yield)
      return if now > deadline

      sleep 0.05
    end
    value
  end

  # The servers and load tools inherit the limit.
  def self.allow_descriptors(needed)
    _, allowed = Process.getrlimit(:NOFILE)
    raise Error, "This needs #{needed} descriptors, and `ulimit -Hn` is #{allowed}" if needed > allowed

    Process.setrlimit(:NOFILE, allowed)
  end

  # Writes a self-signed P-256 certificate and its key, and returns their paths as options of a bind.
  def self.certify(folder, host = "localhost")
    files = { cert: "#{folder}/cert.pem", key: "#{folder}/key.pem" }
    system("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "365",
           "-subj", "/CN=#{host}", "-addext", "subjectAltName=DNS:#{host}", "-out", files[:cert],
           "-keyout", files[:key], err: File::NULL, exception: true)
    files
  end

  # Runs the block, which returns a Report, and exits with 0 only if every target is met.
  def self.main
    report = yield
    puts report
    exit report.met?
  rescue Error => e
    abort e.message
  end
end

require_relative "flags"
require_relative "memory"
require_relative "rails_example"
require_relative "report"
require_relative "restart_trial"
require_relative "samples"
require_relative "server"
require_relative "wrk"
