# frozen_string_literal: true

# For tests that run a server with a config/puma.rb.
module OptionsHelpers
  RACKUP = "require #{File.join(__dir__, "options_app.rb").dump}\nrun OPTIONS_APP".freeze

  private

  def rackup = RACKUP

  def config_file = "config/puma.rb"

  def settings = { environment: "production" }

  def body_of(path, **options) = connect.get(path, **options).body

  def hold
    connect.send_request("GET", "/hold").tap { server.await_log("holding") }
  end
end
