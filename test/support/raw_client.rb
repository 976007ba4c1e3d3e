# frozen_string_literal: true

require "io/wait"
require "socket"
require "uri"

require_relative "deadline"
require_relative "raw_response"

# One HTTP/1 connection that sends exactly the bytes it is given, and reads responses strictly.
# Every wait has a deadline, and a missed one fails the test.
class RawClient
  attr_reader :socket

  # The address is "http://host:port", "unix://path" or "unix://@name". A small receive buffer makes a slow reader.
  def initialize(address, timeout: Deadline::DEFAULT_SECONDS, receive_buffer: nil, source: nil, diagnostics: -> {})
    @timeout = timeout
    @diagnostics = diagnostics
    @unread = "".b
    @socket = open_socket(resolve(address), receive_buffer, source)
  end

  # The text of a well-formed request. A body sets Content-Length, and a nil header is left out.
  def self.request(method, target, headers: {}, body: nil, version: "1.1")
    fields = { "Host" => "localhost", "Content-Length" => body&.bytesize }.merge(headers).compact
    lines = fields.flat_map { |name, values| Array(values).map { |value| "#{name}: #{value}\r\n".b } }
    "#{method} #{target} HTTP/#{version}\r\n".b << lines.join << "\r\n" << body.to_s.b
  end

  def get(target, **options) = request("GET", target, **options)

  def post(target, body, **options) = request("POST", target, body:, **options)

  def request(method, target, **options) = send_request(method, target, **options).read_response(head: method == "HEAD")

  def send_request(...) = write(RawClient.request(...))

  def write(bytes)
    deadline = Deadline.new(@timeout)
    until bytes.empty?
      fail_with("the server stopped reading") unless socket.wait_writable(deadline.remaining)
      written = socket.write_nonblock(bytes, exception: false)
      bytes = bytes.byteslice(written..) unless written == :wait_writable
    end
    self
  end

  # Reads one response, which may be an interim one. Pass `head: true` if the request was a HEAD.
  def read_response(head: false)
    read_head.tap { |response| response.body = head || response.bodiless? ? "".b : read_body(response) }
  end

  # Reads the status line and headers, and leaves the body unread.
  def read_head
    text = read_until("\r\n\r\n")
    RawResponse.parse(text) || fail_with("malformed response head #{text.inspect}")
  end

  def read_body(response)
    return Enumerator.produce { read_chunk }.take_while(&:itself).join.b if response.chunked?

    response["content-length"] ? read(Integer(response["content-length"], 10)) : read_to_end
  end

  # Returns the data of the next chunk, or nil for the final one.
  def read_chunk
    line = read_until("\r\n")
    fail_with("malformed chunk size #{line.inspect}") unless line.match?(/\A\h+\r\n\z/)
    data = read(line.to_i(16))
    fail_with("a chunk does not end in CRLF") unless read(2) == "\r\n"
    data unless data.empty?
  end

  def read(count)
    deadline = Deadline.new(@timeout)
    fill(deadline) || fail_with("closed before #{count} bytes came") while @unread.bytesize < count
    take(count)
  end

  def read_until(terminator)
    deadline = Deadline.new(@timeout)
    fill(deadline) || fail_with("closed before #{terminator.inspect} came") until (at = @unread.index(terminator))
    take(at + terminator.bytesize)
  end

  # Returns all that comes before the server closes. A reset raises Errno::ECONNRESET unless it is allowed.
  def read_to_end(allow_reset: false)
    deadline = Deadline.new(@timeout)
    nil while fill(deadline)
    take(@unread.bytesize)
  rescue Errno::ECONNRESET
    allow_reset ? take(@unread.bytesize) : raise
  end

  # Whether neither bytes nor a close arrive for so long.
  def silent_for?(seconds) = @unread.empty? && !socket.wait_readable(seconds)

  def close_write = tap { socket.close_write }

  def close = socket.close

  # Closes with a TCP reset.
  def reset
    socket.setsockopt(Socket::Option.linger(true, 0))
    close
  end

  private

  def resolve(address)
    return Addrinfo.unix(address.delete_prefix("unix://").sub(/\A@/, "\0")) if address.start_with?("unix://")

    URI(address).then { |uri| Addrinfo.tcp(uri.hostname, uri.port) }
  end

  def open_socket(address, receive_buffer, source)
    Socket.new(address.afamily, :STREAM).tap do |socket|
      socket.setsockopt(:SOCKET, :RCVBUF, receive_buffer) if receive_buffer
      socket.setsockopt(:TCP, :NODELAY, true) if address.ip?
      socket.bind(Addrinfo.tcp(source, 0)) if source
      socket.connect(address)
    rescue SystemCallError
      socket.close
      raise
    end
  end

  # Returns nil at the end of the stream.
  def fill(deadline)
    fail_with("nothing came within #{deadline.seconds} s") unless socket.wait_readable(deadline.remaining)
    @unread << socket.readpartial(256 * 1024)
  rescue EOFError
    nil
  end

  def take(count)
    @unread.byteslice(0, count).tap { @unread = @unread.byteslice(count..) }
  end

  def fail_with(message)
    raise Minitest::Assertion, "#{message}; unread: #{@unread.byteslice(0, 500).inspect}\n#{@diagnostics.call}"
  end
end
