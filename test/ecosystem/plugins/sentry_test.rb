# frozen_string_literal: true

require "test_helper"
require_relative "plugin_helpers"

# Sentry's own gem hears of the errors that escape an application. Its transport here only prints.
class SentryTest < ServerTest
  include PluginHelpers

  parallelize_me!

  SENTRY = AppBundle.new("sentry-ruby" => nil, "rackup" => nil)

  APP = <<~'RUBY'
    require "sentry-ruby"

    class PrintingTransport < Sentry::Transport
      def send_event(event) = puts("Sentry got #{event.exception.values.first.value} at #{event.request.url}")
    end

    Sentry.init do |config|
      config.dsn = "http://key@127.0.0.1:9/1"
      config.transport.transport_class = PrintingTransport
      config.background_worker_threads = 0
      config.auto_session_tracking = config.send_client_reports = false
      config.release = "test"
    end

    run ->(_) { raise "the escaped error" }
  RUBY

  HANDLER = "lowlevel_error_handler { |error| [503, {}, [error.class.name]] }"

  { alone: SENTRY, beside_puma: SENTRY.with("puma" => { require: false }) }.each do |name, bundle|
    define_method(:"test_an_error_is_reported_and_the_handler_answers_#{name}") do
      serve("#{HANDLER}\nworkers 1", bundle:, rackup: APP)

      assert_reported
    end
  end

  def test_an_error_is_reported_when_sentry_loaded_before_oncilla
    @server = start_server(rackup: APP, config: HANDLER, env: SENTRY.env,
                           command: [*AppBundle::BUNDLE, "exec", "rackup", "-rsentry-ruby", "-soncilla", "-o127.0.0.1",
                                     "-p0", "-Eproduction"])

    assert_reported
  end

  private

  def assert_reported
    response = connect.get("/orders")

    assert_equal [503, "RuntimeError"], [response.status, response.body]
    server.await_log(%r{Sentry got the escaped error.* at http://\S+/orders})
  end
end
