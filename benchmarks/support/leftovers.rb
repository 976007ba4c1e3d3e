# frozen_string_literal: true

module Bench
  # Finds the processes and descriptors that a cluster has gained. Create it, and ask it, with no client connected.
  class Leftovers
    # Active Record opens and closes these as its pool grows and shrinks.
    DATABASE_FILE = /\.sqlite3(-wal|-shm)?\z/

    # `seconds` is how long the server gets to tidy up.
    def initialize(server, seconds:)
      @server = server
      @seconds = seconds
      @baseline = steady_descriptors
    end

    # The pids other than the master, and the newest template and workers.
    def processes = lasting { @server.processes.pids - [@server.pid, @server.template_pid, *@server.worker_pids] }

    # The pids that outlive the server's stop.
    def survivors = lasting { @server.processes.pids }

    # One name, such as "master pipe", for each descriptor gained. Kinds are counted apart, so that a pipe lost
    # cannot hide a socket gained.
    def descriptors
      lasting { open_descriptors.flat_map { |name, count| [name] * [count - @baseline.fetch(name, 0), 0].max } }
    end

    private

    def lasting
      found = nil
      Bench.poll(@seconds) { (found = yield).empty? }
      found
    end

    # A connection that is still closing would raise the baseline, and hide a leak.
    def steady_descriptors
      steady = Bench.poll(@seconds) do
        reading = open_descriptors
        sleep 0.5
        reading if reading == open_descriptors
      end
      steady or raise Error, "#{@server.name} kept opening or closing descriptors while idle"
    end

    def open_descriptors
      { "master" => [@server.pid], "worker" => @server.worker_pids }.flat_map do |role, pids|
        targets = pids.flat_map { |pid| @server.processes.descriptors(pid) }.grep_v(DATABASE_FILE)
        targets.map { |target| "#{role} #{target.sub(/:\[\d+\]\z/, "").sub(/\A.* \(deleted\)\z/, "unlinked file")}" }
      end.tally
    end
  end
end
