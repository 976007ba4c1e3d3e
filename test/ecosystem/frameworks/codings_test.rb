# frozen_string_literal: true

require "test_helper"
require "support/browser_helpers"
require "integration/edge/edge_helpers"
require_relative "../plugins/plugin_helpers"

# zstd and brotli from their gems, with Chromium as the decoder.
class CodingsTest < ServerTest
  include PluginHelpers
  include EdgeHelpers
  include BrowserHelpers

  BUNDLE = AppBundle.new("zstd-ruby" => { require: false }, "brotli" => { require: false })

  def test_the_clients_weights_choose_among_the_bundles_codings
    offers = ["gzip, deflate, br, zstd", "gzip, br", "zstd;q=0.5, gzip"]
    codings = [BUNDLE, ALONE].map do |bundle|
      serve("compress true", bundle:)
      offers.map { connect.get("/page", headers: { "Accept-Encoding" => _1 })["content-encoding"] }
    end

    assert_equal [%w[zstd br gzip], %w[gzip gzip gzip]], codings
  end

  { "zstd" => nil, "br" => "zstd-ruby", "gzip" => "zstd-ruby|brotli" }.each do |coding, hidden|
    define_method(:"test_chromium_reads_a_page_a_stream_and_a_cached_file_in_#{coding}") do
      hide = "def require(name) = name.match?(/\\A(#{hidden})\\z/) ? raise(LoadError) : super"
      serve("compress true\nresponse_cache true\ncompress_padding 256",
            bundle: BUNDLE, prelude: "Object.prepend(Module.new { #{hide} })")
      path = publish("a.css", PAGE)
      @browser.go_to(server.url("/"))

      assert_equal([[coding, PAGE], [coding, "firstlast"], [coding, PAGE], [coding, PAGE]],
                   ["/page", "/pieces", path, path].map { fetch(_1) })
    end
  end

  private

  def rackup = "require #{File.expand_path(fixture, FIXTURES).dump}\nrun APP\n"

  def fetch(path)
    @browser.evaluate(<<~JS, path:, timeout: Deadline::DEFAULT_SECONDS)
      fetch(path, { cache: "no-store" })
        .then(async (response) => [response.headers.get("content-encoding"), await response.text()])
        .catch(String)
    JS
  end
end
