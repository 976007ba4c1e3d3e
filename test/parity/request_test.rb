# frozen_string_literal: true

require_relative "parity_case"

# Each form of request: whether it is served, and what the app sees of it.
class RequestParityTest < ParityCase
  parallelize_me!

  def self.get(target = "/", headers = {}) = RawClient.request("GET", target, headers:)

  def self.post(body, headers = {}, target = "/") = RawClient.request("POST", target, body:, headers:)

  def self.with(headers) = get("/", headers)

  def self.chunked(chunks, coding = "chunked", target: "/")
    post(chunks, { "Content-Length" => nil, "Transfer-Encoding" => coding }, target)
  end

  SERVED = {
    "GET" => get("/a/b?c=d"),
    "empty query" => get("/a?"),
    "query with question marks" => get("/a?b=?&c=/?"),
    "escapes" => get("/a%20b%2Fc%zz?d=%00+%"),
    "brackets in a query" => get("/?a[]=1&b[c]=2"),
    "dots and slashes" => get("//a/../b/./"),
    "semicolon" => get("/a;b=c?d;e"),
    "fragment" => get("/a?b#c"),
    "long target" => get("/#{"a" * 8000}?#{"b" * 4000}"),
    "absolute target" => get("http://localhost/a?b"),
    "absolute target without a path" => get("http://localhost"),
    "absolute target of another host" => get("http://other.test:81/a"),
    "OPTIONS *" => RawClient.request("OPTIONS", "*"),
    **%w[PUT PATCH DELETE TRACE].to_h { [_1, RawClient.request(_1, "/")] },
    "HTTP/1.0 without a host" => "GET / HTTP/1.0\r\n\r\n",
    "host with a port" => with("Host" => "Shop.test:8080"),
    "host with an empty port" => with("Host" => "shop.test:"),
    "host with an underscore" => with("Host" => "my_app:3000"),
    "IPv6 host" => with("Host" => "[::1]:8080"),
    "IPv6 host without a port" => with("Host" => "[::1]"),
    "empty host" => with("Host" => ""),
    "X-Forwarded-Proto" => with("X-Forwarded-Proto" => "https,http", "X-Forwarded-For" => "192.0.2.1"),
    "X-Forwarded-Scheme" => with("X-Forwarded-Scheme" => "https"),
    "X-Forwarded-Ssl" => with("X-Forwarded-Ssl" => "on"),
    "repeated request headers" => with("Accept" => %w[a b], "A" => ["", "1"]),
    "repeated cookies" => with("Cookie" => %w[a=1 b=2]),
    "spaces around values" => with("A" => "  1  2  ", "B" => "", "C" => "\t1\t"),
    "bytes in a value" => with("A" => "é", "B" => "\xFF".b),
    "odd header names" => with("a.b" => "1", "1" => "2", "x~!" => "3"),
    "long cookie" => with("Cookie" => "a" * 60_000),
    "underscores" => with("X_Token" => %w[1 2], "a_b-c" => "3"),
    "underscores beside dashes" => with("X_Real_IP" => "1", "X-Real-IP" => "2"),
    "headers named like variables" => with("Version" => "2", "Remote-Addr" => "a", "Content_Type" => "b"),
    "close among options" => with("Connection" => "TE, Close"),
    "upgrade that the app ignores" => with("Connection" => "Upgrade", "Upgrade" => "h2c"),
    "form" => post("a=1", "Content-Type" => "application/x-www-form-urlencoded"),
    "POST without a length" => post(nil),
    "empty body" => post(""),
    "length with zeros" => post("one", "Content-Length" => "003"),
    "GET with a body" => RawClient.request("GET", "/", body: "one"),
    "large body" => post("x" * 2_000_000),
    "100-continue" => post("one", "Expect" => "100-continue"),
    "unknown expectation" => post("one", "Expect" => "other"),
    "chunks" => chunked("3\r\none\r\nA;a=b\r\n0123456789\r\n0\r\n\r\n", "Chunked"),
    "no chunks" => chunked("0\r\n\r\n"),
    "trailers" => chunked("3\r\none\r\n0\r\nA: 1\r\n\r\n"),
    "no input" => get("/use_input"),
    "small input" => post("one\ntwo é\n", {}, "/use_input"),
    "chunked input" => chunked("8\r\none\ntwo\n\r\n0\r\n\r\n", target: "/use_input"),
    "spooled input" => post("one\n#{"x" * 2_000_000}", {}, "/use_input"),
    "extensions of Puma" => get("/use_extensions")
  }.freeze

  # Only the status is compared. The one given is Puma's.
  DOUBTFUL = {
    "characters that browsers leave bare" => [400, get("/a|b[c]^{d}?e[]={f}|`\\^")],
    "quotes and angles in a query" => [400, get('/?a="b"<c>')],
    "UTF-8 in a target" => [400, get("/é?ü=1")],
    "two hosts" => [400, with("Host" => %w[a.test b.test])],
    "host with a path" => [400, with("Host" => "a.test/b")],
    "no host" => [400, with("Host" => nil)],
    "space in a target" => [400, get("/a b")],
    "space before a colon" => [400, with("A " => "1")],
    "folded header" => [400, with("A" => "1\r\n 2")],
    "bare line feeds" => [400, "GET / HTTP/1.1\nHost: localhost\n\n"],
    "Content_Length" => [400, with("Content_Length" => "0")],
    "Transfer_Encoding" => [400, with("Transfer_Encoding" => "chunked")],
    "negative length" => [400, post("", "Content-Length" => "-1")],
    "two lengths" => [400, post("one", "Content-Length" => %w[3 4])],
    "length and chunks" => [400, post("0\r\n\r\n", "Transfer-Encoding" => "chunked")],
    "bad chunk size" => [400, chunked("x\r\n")],
    "gzip under chunks" => [200, chunked("3\r\none\r\n0\r\n\r\n", "gzip, chunked")],
    "unknown coding" => [501, chunked("", "other")],
    "PROPFIND" => [501, RawClient.request("PROPFIND", "/")],
    "HTTP/2.0" => [505, RawClient.request("GET", "/", version: "2.0")]
  }.freeze

  SERVED.each { |name, request| compare(name, status: 200) { |side| observe(side, request) } }

  DOUBTFUL.each do |name, (status, request)|
    compare(name, status:) { |side| { status: connect(shared(side)).write(request).read_head.status } }
  end

  compare("pipelining", bodies: ["hello", "3 #{Digest::MD5.hexdigest("one")}", "hello"]) do |side|
    client = connect(shared(side)).send_request("GET", "/hello")
    client.write(RawClient.request("POST", "/fingerprint", body: "one") + RawClient.request("GET", "/hello"))
    { bodies: Array.new(3) { client.read_response.body } }
  end

  compare("waiting for 100-continue", statuses: [100, 200]) do |side|
    client = connect(shared(side))
    client.send_request("POST", "/", headers: { "Content-Length" => 3, "Expect" => "100-continue" })
    { statuses: [client.read_response.status, client.write("one").read_response.status] }
  end

  private

  def observe(side, request)
    client = connect(shared(side))
    response = client.write(request).read_response
    response = client.read_response if response.status == 100
    return { status: response.status } unless response.status == 200

    { status: 200, reusable: Observer.new(client).reusable?, **response.json }
  end
end
