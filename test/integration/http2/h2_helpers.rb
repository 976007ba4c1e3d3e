# frozen_string_literal: true

require "digest/md5"
require "support/h2_client"
require_relative "../edge/edge_helpers"
require_relative "../tls/tls_helpers"

# For tests of HTTP/2 on H2App, by default without TLS.
module H2Helpers
  include EdgeHelpers
  include TlsHelpers

  private

  def rackup = "require #{File.expand_path("h2_app.rb", __dir__).dump}\nrun H2App\n"

  def settings = { http2: true, early_hints: true, threads: 3, environment: "production" }

  def launch_options = { files: FILES }

  def h2(**options) = H2Client.new(server.url, diagnostics: -> { server.report }, **options).tap { @clients << _1 }

  def outcome(answer) = [answer.status, answer.body, answer.ending]
end
