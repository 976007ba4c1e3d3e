# frozen_string_literal: true

require "ferrum"

# Gives each test a headless Chromium. BROWSER_PATH names a browser that is not on PATH.
module BrowserHelpers
  def before_setup
    super
    # Chromium refuses to start as root with its sandbox on.
    flags = { "disable-quic" => nil, "disable-component-update" => nil, "no-proxy-server" => nil,
              "ignore-certificate-errors" => nil }
    flags["no-sandbox"] = nil if Process.euid.zero?
    @browser = Ferrum::Browser.new(browser_options: flags, process_timeout: 60, timeout: Deadline::DEFAULT_SECONDS,
                                   env: Sanitizers.without, **browser_options)
  end

  def after_teardown
    @browser&.quit
    super
  end

  private

  def browser_options = {}

  def texts(selector) = @browser.css(selector).map(&:text)

  def open_page(path = "/") = @browser.create_page.tap { |page| page.go_to(server.url(path)) }

  def assert_shows(text, page, selector)
    shown = nil
    Deadline.new.poll do
      shown = page.evaluate("document.querySelector(#{selector.to_json})?.textContent").to_s
      shown.include?(text)
    end

    assert_includes shown, text, server.report
  end
end
