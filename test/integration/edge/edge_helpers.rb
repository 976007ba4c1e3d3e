# frozen_string_literal: true

require "json"
require "time"
require "zlib"

require_relative "../../support/metrics_reading"

# For tests of what takes a proxy's place, on EdgeApp.
module EdgeHelpers
  include MetricsReading

  PAGE = "<p>A line of a page.</p>\n" * 400
  PUBLIC = { "cache-control" => "public, max-age=60" }.freeze
  GZIP = { "Accept-Encoding" => "gzip" }.freeze

  private

  def fixture = "../integration/edge/edge_app.rb"

  # A target of this test's own, whose response has these headers.
  def target(path, headers = {}, **params) = route(path, h: JSON.generate(headers), **params)

  def get(target, headers = {}, verb = "GET") = (@client ||= connect).request(verb, target, headers:)

  def calls(target) = Integer(get("/calls?#{URI.encode_www_form(of: target)}").body)

  def decoded(response) = response["content-encoding"] == "gzip" ? Zlib.gunzip(response.body) : response.body

  # Returns its URL's path. A file that has only just been written is not cached.
  def publish(name, bytes)
    server.write("public/#{tag}-#{name}", bytes)
    server.await("the file to age") { Time.now - File.ctime(server.path("public/#{tag}-#{name}")) > 0.05 }
    "/#{tag}-#{name}"
  end

  def on_disk(path) = server.path("public#{path}")
end
