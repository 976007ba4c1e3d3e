# frozen_string_literal: true

require "test_helper"
require "support/browser_helpers"
require "support/metrics_reading"
require_relative "../plugins/plugin_helpers"

# A Rails app with nothing in front, in Chromium.
class RailsEdgeTest < ServerTest
  include PluginHelpers
  include BrowserHelpers
  include MetricsReading

  BUNDLE = AppBundle.new(**%w[railties activestorage propshaft].to_h { [_1, { require: false }] }, "sqlite3" => nil)
  ASSETS = <<~JS
    Promise.all([...document.querySelectorAll("link, script")].map(async (tag) => {
      const response = await fetch(tag.href || tag.src, { cache: "no-store" })
      return [response.headers.get("content-encoding"), response.headers.has("age"), await response.text()]
    }))
  JS
  # Films a canvas, uploads that, and plays it to its end.
  FILM = <<~JS
    (async () => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 48 })
      const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm;codecs=vp8" })
      const pieces = []
      recorder.ondataavailable = (event) => pieces.push(event.data)
      recorder.start(50)
      for (let frame = 0; frame < 20 || new Blob(pieces).size < 500; frame++) {
        canvas.getContext("2d").fillRect(frame % 64, frame % 48, 1, 1)
        await new Promise((done) => setTimeout(done, 30))
      }
      await new Promise((done) => { recorder.onstop = done; recorder.stop() })
      const body = new Blob(pieces, { type: "video/webm" })
      const path = await (await fetch("/films", { method: "POST", body })).text()
      const video = Object.assign(document.createElement("video"), { src: path, muted: true })
      await new Promise((done, fail) => { video.onended = done; video.onerror = fail; video.play() })
      const whole = await fetch(path, { cache: "no-store" })
      const part = await fetch(path, { cache: "no-store", headers: { range: "bytes=10-19" } })
      return [video.videoWidth, (await whole.blob()).size == body.size, part.status, (await part.blob()).size]
    })().catch(String)
  JS

  def test_a_logged_in_browser_gets_cached_assets_and_plays_a_video
    serve("compress true; compress_min_size 100; response_cache true\n" \
          "metrics '#{ServerProcess::LOOPBACK}'; environment 'production'",
          bundle: BUNDLE, rackup: "require #{File.join(__dir__, "edge_app").dump}\nrun Cinema",
          files: { "config/database.yml" => "production: { adapter: sqlite3, database: db.sqlite3 }" })
    @browser.go_to(server.url("/"))
    sources = %w[noticeboard.css chat.js].map { File.read(File.join(PROJECT_ROOT, "examples/rails/public", _1)) }

    assert_equal sources.map { ["gzip", true, _1] }, @browser.evaluate(ASSETS, timeout: 60)
    assert_metrics 'cache_lookups_total{result="hit"}' => 2
    assert_equal [64, true, 206, 10], @browser.evaluate(FILM, timeout: 60)
  end
end
