# frozen_string_literal: true

# A fixed response, or for a POST a greeting in JSON. hello.js and Hello.java do the same.

require "json"

run(lambda do |env|
  next [200, { "content-type" => "text/plain" }, ["Hello, World!"]] unless env["REQUEST_METHOD"] == "POST"

  name = JSON.parse(env["rack.input"].read).fetch("name")
  [200, { "content-type" => "application/json" }, [JSON.generate({ greeting: "Hello, #{name}!" })]]
end)
