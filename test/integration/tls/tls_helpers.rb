# frozen_string_literal: true

require "open3"
require "support/tls_client"
require_relative "../restart/restart_helpers"

# For tests that serve TlsApp, by default over TLS.
module TlsHelpers
  FILES = Pki.files.freeze
  BIND = "ssl://127.0.0.1:0?cert=cert.pem&key=key.pem"
  RACKUP = "require #{File.expand_path("tls_app.rb", __dir__).dump}\nrun TlsApp\n".freeze

  private

  def rackup = RACKUP

  def launch_options = { binds: [BIND], files: FILES }

  def secure(address = server.url, **options)
    TlsClient.new(address, diagnostics: -> { server.report }, **options).tap { |client| @clients << client }
  end

  # The server's address, for a client that does not speak TLS.
  def plain = connect(server, "http://127.0.0.1:#{server.port}")

  def run_tool(*command, input: "")
    Open3.capture2e("timeout", "30", *command, stdin_data: input, chdir: server.dir).first
  end

  def curl(*arguments) = Curl.run("--cacert", "root.pem", *arguments, chdir: server.dir).first(2).join

  def s_client(*arguments)
    run_tool("openssl", "s_client", "-connect", "127.0.0.1:#{server.port}", "-CAfile", "root.pem", "-ign_eof",
             *arguments, input: "GET /pid HTTP/1.0\r\n\r\n")
  end

  def restart(signal, outcome = RestartHelpers::RESTARTED) = expecting(outcome) { server.signal(signal) }
end
