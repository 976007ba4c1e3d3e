# frozen_string_literal: true

LARGE = 3_000_000

# What RackApp can answer. Each lambda runs in its instance.
RESPONSES = {
  "array" => -> { ok(%w[one two]) },
  "empty array" => -> { ok([]) },
  "array with empty parts" => -> { ok(["", "one", "", "two"]) },
  "array with nil" => -> { ok(["one", nil, "two"]) },
  "array of mixed encodings" => -> { ok(["é", "\xFF".b, "é".encode("UTF-16LE")]) },
  "large array" => -> { ok([payload(LARGE), "end"]) },
  "array of many parts" => -> { ok(Array.new(5000, &:to_s)) },
  "array that is cleared afterwards" => -> { ok([payload(LARGE)].tap { |parts| after_reply { parts[0].clear } }) },
  "array subclass" => -> { ok(Class.new(Array).new(%w[one two])) },
  "body proxy" => -> { ok(Rack::BodyProxy.new(%w[one two]) { events << "close" }) },
  "each" => -> { ok(pieces("one", "", "two")) },
  "each with nil" => -> { ok(pieces("one", nil, "two")) },
  "each with nothing" => -> { ok(pieces) },
  "each with a length" => -> { ok(pieces("one", payload(LARGE)), length(LARGE + 3)) },
  "each with one buffer" => lambda {
    buffer = +""
    ok(streamed { |out| 9.times { |round| out << buffer.replace("#{round}." * 40_000) } })
  },
  "each from another thread" => -> { ok(body(each: ->(out) { Thread.new { out.call("one") }.join })) },
  "each that reads the input" => -> { ok(streamed { |out| out << "got " << input.read }) },
  "each and call" => -> { ok(pieces("each", call: ->(io) { write_and_close(io) })) },
  "each with fiber storage" => -> { (Fiber[:user] = "ann") && ok(streamed { |out| out << Fiber[:user].to_s }) },
  "StringIO" => -> { ok(StringIO.new("one\ntwo\n")) },
  "pipe" => -> { ok(IO.pipe.then { |reader, writer| write_and_close(writer).then { reader } }) },
  "to_ary" => -> { ok(pieces("one", to_ary: -> { ["one"] })) },
  "to_ary that is nil" => -> { ok(pieces("one", to_ary: -> {})) },
  "to_ary that is an Enumerator" => -> { ok(pieces("one", to_ary: -> { ["one"].each })) },
  "to_ary with a length" => -> { ok(pieces("one", to_ary: -> { ["one"] }), length(3)) },
  "to_path" => -> { ok(at_path(file(100))) },
  "large to_path" => -> { ok(at_path(file(LARGE)), length(LARGE)) },
  "empty to_path" => -> { ok(at_path(file(0))) },
  "to_path that is nil" => -> { ok(pieces("one", to_path: -> {})) },
  "to_path that is missing" => -> { ok(pieces("one", to_path: -> { "missing" })) },
  "to_path that is a Pathname" => -> { ok(at_path(Pathname(file(100)))) },
  "to_path and to_ary" => -> { ok(at_path(file(100), to_ary: -> { ["parts"] })) },
  "to_path that close deletes" => -> { file(LARGE).then { |path| ok(at_path(path, close: -> { File.delete(path) })) } },
  "to_path that close rewrites" => lambda {
    file(LARGE).then { |path| ok(at_path(path, close: -> { File.write(path, "x" * LARGE) })) }
  },
  "File" => -> { ok(opened(100)) },
  "large File" => -> { ok(opened(LARGE)) },
  "deleted File" => -> { ok(opened(100).tap { File.delete(_1.path) }) },
  "replaced File" => -> { ok(opened(100).tap { File.delete(_1.path) && File.write(_1.path, "other") }) },
  "seeked File" => -> { ok(opened(100, at: 40), length(60)) },
  "large seeked File" => -> { ok(opened(LARGE, at: 40), length(LARGE - 40)) },
  "File after gets" => -> { opened(5000).then { |io| ok(io, length(5000 - io.gets.bytesize)) } },
  "range of a File" => -> { [206, length(20), opened(100, at: 40)] },
  "seeked File without a length" => -> { ok(opened(100, at: 40), "connection" => "close") },
  "Tempfile" => -> { ok(tempfile(100).tap(&:rewind)) },
  "Tempfile that is not rewound" => -> { ok(tempfile(100).tap(&:flush)) },
  "unlinked Tempfile" => -> { ok(tempfile(100).tap(&:rewind).tap(&:unlink)) },
  "Rack::Files" => lambda {
    File.utime(0, 0, path = file(LARGE)) && Rack::Files.new(".").serving(Rack::Request.new(env), path)
  },
  "call" => -> { ok(body(call: ->(io) { write_and_close(io) })) },
  "call with a length" => -> { ok(body(call: ->(io) { write_and_close(io) }), length(3)) },
  "full hijack" => lambda {
    write_and_close(env["rack.hijack"].call, "HTTP/1.1 200 OK\r\n\r\nraw").then do
      [-1, {}, pieces]
    end
  },
  "hijack_io" => lambda {
    env["rack.hijack"].call
    write_and_close(env["rack.hijack_io"], "HTTP/1.1 200 OK\r\n\r\nraw").then { ok(["ignored"]) }
  },
  "partial hijack" => -> { ok(pieces("ignored"), "rack.hijack" => ->(io) { write_and_close(io) }) },
  "upgrade by hijack" => -> { [101, { "upgrade" => "echo", "rack.hijack" => ->(io) { write_and_close(io) } }, []] },
  "upgrade by call" => -> { [101, { "upgrade" => "echo" }, ->(io) { write_and_close(io) }] },
  "own chunks" => -> { ok(pieces("3\r\none\r\n", "0\r\n\r\n"), "transfer-encoding" => "chunked") },
  "204" => -> { [204, {}, pieces("ignored")] },
  "204 with a length" => -> { [204, length(0), []] },
  "205" => -> { [205, {}, []] },
  "304" => -> { [304, { "etag" => '"a"' }, pieces("ignored")] },
  "304 with a length" => -> { [304, length(7), []] },
  "status as text" => -> { ["200", {}, ["one"]] },
  "status with its reason" => -> { ["200 OK", {}, ["one"]] },
  "unknown status" => -> { [599, {}, ["one"]] },
  "repeated headers" => -> { ok([], "set-cookie" => %w[a=1 b=2], "link" => "<a>\n<b>", "vary" => "a\n") },
  "headers in capitals" => -> { ok(["one"], "Content-Type" => "text/plain", "Content-Length" => "3") },
  "headers that are not text" => lambda {
    ok(["one"], "content-length" => 3, "a" => 1.5, "b" => :b, "c" => [1, 2], d: "d")
  },
  "empty headers" => -> { ok([], "a" => "", "b" => nil) },
  "header with an empty array" => -> { ok([], "a" => []) },
  "length that is nil" => -> { ok(["one"], "content-length" => nil) },
  "headers beyond ASCII" => -> { ok([], "content-disposition" => 'inline; filename="é"', "a" => "one\ttwo") },
  "headers that would split" => -> { ok([], "a" => "1\r\nb: 2", "c\r\nd" => "3", "e" => "\0", "f g" => "4") },
  "large header" => -> { ok([], "a" => "x" * 70_000) },
  "headers for the server" => -> { ok([], "rack.note" => "private") },
  "headers as pairs" => -> { ok(["one"], [%w[a 1], %w[a 2]]) },
  "frozen response" => -> { [200, { "a" => "1" }.freeze, ["one"].freeze].freeze },
  "Rack::Response" => -> { Rack::Response.new("one").finish },
  "connection close" => -> { ok(["one"], "connection" => "close") },
  "early hints" => -> { env["rack.early_hints"].call("link" => "</a.css>\n</b.js>").then { ok(["one"]) } },
  "order of callbacks" => lambda {
    %w[a b].each { |name| after_reply { events << name } && when_finished { events << name.upcase } }
    ok(pieces("one"))
  },
  "arguments of callbacks" => lambda {
    when_finished { |seen, *rest| events << [seen.equal?(env), *rest] }
    ok(["one"], "a" => "1")
  },
  "thread of callbacks" => lambda {
    Thread.current[:mark] = mark = rand
    after_reply { events << (Thread.current[:mark] == mark) }
    ok(pieces("one"))
  },
  "input in callbacks" => -> { after_reply { events << input.read } && ok(["one"]) },
  "callbacks that raise" => lambda {
    after_reply { raise "a" } && after_reply { events << "b" } && when_finished do
      raise "c"
    end && ok([])
  },
  "error" => -> { when_finished { |_, status, _, error| events << [status, error.message] } && raise("failed") },
  "error that is no StandardError" => -> { raise NotImplementedError },
  "exit" => -> { exit },
  "throw" => -> { throw :nowhere },
  "no response" => -> {},
  "error before the first piece" => -> { ok(failing) },
  "error after the first piece" => -> { ok(failing("one")) },
  "body shorter than its length" => -> { ok(["one"], length(5)) },
  "body longer than its length" => -> { ok(["one"], length(2)) }
}.freeze
