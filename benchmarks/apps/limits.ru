# frozen_string_literal: true

# /bytes?N answers with N bytes, /stream with bytes that never end, and /hold keeps its thread for a minute.
# /public?N is /bytes?N for the cache.
# It makes next to no garbage, so that memory shows what the server holds.
bytes = ("x" * (1 << 20)).freeze
endless = Enumerator.new { |out| loop { out << bytes } }

app = lambda do |env|
  # On loopback the kernel would take megabytes for each client, and leave the server nothing to hold.
  env["puma.socket"].setsockopt(:SOCKET, :SNDBUF, 8192) unless env["PATH_INFO"] == "/public"
  case env["PATH_INFO"]
  when "/bytes" then [200, {}, [bytes.byteslice(-Integer(env["QUERY_STRING"])..)]]
  when "/public" then [200, { "cache-control" => "public, max-age=600" },
                       [bytes.byteslice(-env["QUERY_STRING"].to_i..)]]
  when "/stream" then [200, {}, endless]
  when "/hold" then [200, {}, [sleep(60).to_s]]
  else [200, {}, ["ok"]]
  end
end

run app
