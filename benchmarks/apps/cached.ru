# frozen_string_literal: true

# hello.ru, for the cache to replay.
run ->(_env) { [200, { "content-type" => "text/plain", "cache-control" => "public, max-age=3600" }, ["Hello, World!"]] }
