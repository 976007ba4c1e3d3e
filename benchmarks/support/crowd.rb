# frozen_string_literal: true

require "io/wait"
require "socket"

module Bench
  # Clients of one server that send what they are told, read nothing, and stay until they are dismissed.
  class Crowd
    PATIENCE = 60

    def self.gather(server)
      yield crowd = new(server)
    ensure
      crowd&.dismiss
    end

    def initialize(server)
      @server = server
      @sockets = []
      @tool = nil
    end

    # So many clients each send these pieces.
    def send_each(count, *pieces, from: nil)
      count.times { connect(from).then { |socket| pieces.each { socket.write(_1) } } }
    end

    # So many clients each repeat these bytes until the server takes no more, or has taken 100 times as many.
    def flood(count, bytes)
      count.times do
        socket = connect.tap { |own| own.setsockopt(:SOCKET, :SNDBUF, 65_536) }
        100.times.find { socket.write_nonblock(bytes, exception: false) != bytes.bytesize } or
          raise Error, "The server went on reading from a client that reads nothing"
      end
    end

    # One client asks for so many URLs that differ, a hundred at a time, and reads the answers.
    def ask_for_distinct(count, prefix)
      TCPSocket.open("127.0.0.1", @server.port) do |socket|
        count.times.each_slice(100) do |numbers|
          socket.write(numbers.map { "GET #{prefix}&#{_1} HTTP/1.1\r\nHost: a\r\n\r\n" }.join)
          numbers.each { socket.read(Integer(socket.gets("\r\n\r\n")[/^content-length: (\d+)/, 1])) }
        end
      end
    end

    def slowhttptest(count, mode, path, *flags)
      @tool = spawn("slowhttptest", mode, "-u", @server.url(path), *%W[-c #{count} -r 2000 -i 5 -n 5 -l 300], *flags,
                    in: File::NULL, out: File::NULL)
      await_descriptors(count, /\Asocket:/)
    end

    def await_descriptors(count, kind)
      @server.await("#{count} descriptors like #{kind.inspect}", seconds: 4 * PATIENCE) do
        sleep 0.5 # A listing of thousands is not free.
        @server.processes.descriptors(@server.pid).grep(kind).size >= count
      end
    end

    def await_status(status, count = @sockets.size)
      @server.await("#{count} answers with #{status}") { @sockets.count { status_of(_1) == status } >= count }
    end

    # Returns the seconds that a new, ordinary client waits for this status.
    def time_bystander(status)
      started = Bench.now
      socket = connect.tap { |own| own.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n") }
      socket.wait_readable(PATIENCE)
      status_of(socket) == status ? Bench.now - started : raise(Error, "A bystander did not get #{status}")
    end

    def dismiss
      @sockets.each(&:close)
      Process.wait(@tool) if @tool && Process.kill("KILL", @tool)
    end

    private

    def connect(source = nil)
      socket = @sockets.push(Socket.new(:INET, :STREAM)).last
      socket.setsockopt(:SOCKET, :RCVBUF, 4096)
      socket.bind(Addrinfo.tcp(source, 0)) if source
      socket.connect(Addrinfo.tcp("127.0.0.1", @server.port))
      socket
    end

    def status_of(socket) = socket.recv_nonblock(12, Socket::MSG_PEEK, exception: false).to_s[/ (\d{3})\z/, 1]&.to_i
  end
end
