# frozen_string_literal: true

require "io/wait"
require "net/http"
require "socket"

module Bench
  # The measurements of streams.rb on one server. Each returns quantity => value.
  class StreamTrial
    LIVE = "/ticks?count=100000&ms=1000"
    PAGE_INTERVAL = 0.01
    # Rails keeps the idle threads of Live actions for a minute.
    SETTLING_SECONDS = 75

    def initialize(server, flags)
      @server = server
      @flags = flags
      @sockets = []
      @http = Net::HTTP.new("127.0.0.1", server.port, nil).tap { _1.keep_alive_timeout = 60 }.start
      flags.warmup.times { get("/") }
      20.times { get("/ticks?count=1") }
    end

    def opened_in_time = { opened: await_heads(connect(LIVE, @flags.live), 3) }

    def live
      alone = page_p99
      seconds, bytes = open_all(LIVE, @flags.live)
      beside = page_p99
      { seconds:, kib: bytes / 1024.0, alone:, beside:, slowdown: beside / alone }
    end

    def threadless
      _, bytes = open_all("/subscribe", @flags.threadless)
      times = Array.new(5) { timed { broadcast } }
      { threadless_kib: bytes / 1024.0, broadcast: 1000 * times.sort[2] }
    end

    def overflow
      before = holdings
      await_heads(connect(LIVE, 10 * @flags.limit), 8)
      figures = { grown: (@server.memory.rss - before[:memory]) / 1024.0 / @flags.limit,
                  health: 1000 * Array.new(20) { timed { get("/up").tap { sleep 0.1 } } - 0.1 }.max,
                  named: @server.log.include?("Raise `stream_limit`") ? 1 : 0 }
      figures.merge(after_leaving(before))
    end

    def close = @sockets.each(&:close).clear

    private

    def get(path) = @http.get(path).tap { _1.code == "200" or raise Error, "#{path} gave #{_1.code}" }

    def timed
      started = Bench.now
      yield
      Bench.now - started
    end

    def connect(path, count)
      Array.new(count) do
        @sockets.push(TCPSocket.new("127.0.0.1", @server.port)).last
                .tap { |socket| socket.write("GET #{path} HTTP/1.1\r\nHost: localhost\r\n\r\n") }
      end
    end

    def await_heads(sockets, seconds)
      deadline = Bench.now + seconds
      sockets.count do |socket|
        socket.wait_readable([deadline - Bench.now, 0].max) && socket.readpartial(4096).start_with?("HTTP/1.1 200")
      end
    end

    # The seconds that it took, and the resident bytes for each.
    def open_all(path, count)
      before = @server.memory.rss
      opened = 0
      seconds = timed { count.times.each_slice(500) { opened += await_heads(connect(path, _1.size), 60) } }
      raise Error, "#{@server.name} opened #{opened} of #{count} streams" if opened < count

      sleep 2
      [seconds, (@server.memory.rss - before).fdiv(count)]
    end

    # A page that comes late delays the next, whose time counts from when it was due.
    def page_p99
      start = Bench.now
      times = Array.new((@flags.seconds / PAGE_INTERVAL).to_i) do |index|
        due = start + (index * PAGE_INTERVAL)
        sleep [due - Bench.now, 0].max
        get("/") && (Bench.now - due)
      end
      1000 * times.sort[(times.size * 0.99).floor]
    end

    def broadcast
      get("/broadcast")
      @sockets.each do |socket|
        text = +""
        text << (socket.wait_readable(30) or raise Error, "No broadcast came").readpartial(4096) until text["news"]
      end
    end

    def holdings
      { threads: Dir.children("/proc/#{@server.pid}/task").size, memory: @server.memory.rss,
        descriptors: Dir.glob("/proc/#{@server.pid}/fd/*").count { File.socket?(_1) } }
    end

    def after_leaving(before)
      close
      Bench.poll(SETTLING_SECONDS) { holdings[:threads] <= before[:threads] }
      @flags.warmup.times { get("/") }
      sleep 11
      after = holdings
      { threads: after[:threads] - before[:threads], descriptors: after[:descriptors] - before[:descriptors],
        memory: after[:memory].fdiv(before[:memory]) }
    end
  end
end
