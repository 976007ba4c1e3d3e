# frozen_string_literal: true

require "test_helper"
require "support/browser_helpers"
require "support/rails_example"
require_relative "../tls/tls_helpers"

# The Rails example in Chromium, over HTTP/2.
class H2BrowserTest < ServerTest
  include BrowserHelpers

  PROTOCOL = 'performance.getEntriesByType("navigation")[0].nextHopProtocol'

  def setup
    identity = URI.encode_www_form(cert_pem: TlsHelpers::FILES["cert.pem"], key_pem: TlsHelpers::FILES["key.pem"])
    example = RailsExample.oncilla
    env = example.fetch(:env).merge("ONCILLA_HTTP2" => "true", "ONCILLA_HTTP1_ONLY" => "/notes.json")
    @server = start_server(**example, env:, binds: ["ssl://127.0.0.1:0?#{identity}"])
  end

  def test_action_cable_and_paths_that_ask_for_it_use_http1
    page = open_page

    assert_shows "live", page, "#cable"
    assert_equal %w[h2 http/1.1], [page.evaluate(PROTOCOL), open_page("/notes.json").evaluate(PROTOCOL)]
  end

  def test_chat_finishes_its_answer_through_a_restart_and_goes_on_after_it
    page = open_page("/chat.html")
    page.at_css("#ask input").focus.type("word " * 40, :enter)

    assert_shows "You said", page, "#answers"
    expecting(/^Restarted/) { server.signal("USR2") }

    assert_shows "A parrot has nothing to add.", page, "#answers"
    page.at_css("#ask input").focus.type("again", :enter)

    assert_shows "again. A parrot has nothing to add.", page, "#answers li:last-child"
  end
end
