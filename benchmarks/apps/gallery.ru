# frozen_string_literal: true

# /page loads 50 scripts of 20 KB, which any cache may keep. Every other path is a fixed response.
# Each is real JavaScript inside a comment, so it compresses as usual and takes no time to run.
script = "// #{File.binread(Dir["#{__dir__}/../../lib/**/vendor/*.js"].first, 20_000).tr("\n", " ")}".freeze
page = Array.new(50) { |number| %(<script src="/#{number}.js"></script>) }.join.freeze

app = lambda do |env|
  case env["PATH_INFO"]
  when "/page" then [200, { "content-type" => "text/html" }, [page]]
  when /\.js\z/ then [200, { "content-type" => "text/javascript", "cache-control" => "public, max-age=600" }, [script]]
  else [200, { "content-type" => "text/plain" }, ["Hello, world!"]]
  end
end

run app
