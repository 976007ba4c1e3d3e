# frozen_string_literal: true

require "test_helper"
require "digest/sha2"
require "support/browser_helpers"
require "support/rails_example"

# The Rails example's page in headless Chromium.
class RailsBrowserTest < ServerTest
  include BrowserHelpers

  def test_note_reaches_every_open_page_over_websockets
    note = "<b>Olá</b> & goodbye"
    writer, reader = Array.new(2) { open_page }

    [writer, reader].each { |page| assert_shows "live", page, "#cable" }

    writer.command("Page.bringToFront")
    writer.at_css("#post input").focus.type(note, :enter)

    [writer, reader].each { |page| assert_shows note, page, "#notes li" }
    assert_shows note, open_page, "#notes li"
  end

  def test_page_follows_an_event_stream
    page = open_page
    page.at_css("#count").click

    assert_shows "5 of 5", page, "#tick"
  end

  def test_chat_finishes_its_answer_through_a_restart_and_goes_on_after_it
    @server = start_server(**RailsExample.oncilla)
    page = open_page("/chat.html")
    long = "<i>#{"word " * 40}</i>"
    ask(page, long)

    assert_shows "You said", page, "#answers"
    expecting(/^Restarted/) { server.signal("USR2") }

    assert_shows "#{long}. A parrot has nothing to add.", page, "#answers"
    ask(page, "again")

    assert_shows "again. A parrot has nothing to add.", page, "#answers li:last-child"
    assert_shows "done", page, "#state"
  end

  def test_form_uploads_a_file
    page = open_page
    page.at_css("#upload input").select_file(File.expand_path(__FILE__)) # Chromium needs an absolute path.
    page.at_css("#upload button").click

    assert_shows Digest::SHA256.file(__FILE__).hexdigest, page, "#digest"
  end

  private

  def server = @server || shared_server(**RailsExample.oncilla)

  def browser_options = { js_errors: true }

  def ask(page, prompt) = page.at_css("#ask input").focus.type(prompt, :enter)
end
