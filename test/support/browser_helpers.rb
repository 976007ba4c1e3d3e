# frozen_string_literal: true

require "ferrum"

# Gives each test a headless Chromium. BROWSER_PATH names a browser that is not on PATH.
module BrowserHelpers
  def before_setup
    super
    # Chromium refuses to start as root with its sandbox on.
    flags = { "disable-quic" => nil, "disable-component-update" => nil, "no-proxy-server" => nil }
    flags["no-sandbox"] = nil if Process.euid.zero?
    @browser = Ferrum::Browser.new(browser_options: flags, process_timeout: 60, timeout: Deadline::DEFAULT_SECONDS,
                                   env: Sanitizers.without)
  end

  def after_teardown
    @browser&.quit
    super
  end

  private

  def texts(selector) = @browser.css(selector).map(&:text)
end
