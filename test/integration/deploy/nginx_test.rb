# frozen_string_literal: true

require "digest/sha2"
require "etc"
require "test_helper"
require "support/tls_client"
require_relative "../restart/restart_helpers"
require_relative "example"

# One machine as in examples/deploy: nginx in front of the unit's command, on a socket that outlives the server.
class NginxTest < ServerTest
  include RestartHelpers

  parallelize_me!

  MAIN_CONFIG = <<~NGINX.freeze
    daemon off;
    user #{Etc.getpwuid.name} #{Etc.getgrgid.name};
    pid nginx.pid;
    error_log stderr;
    events {}
    http {
      #{%w[client_body proxy fastcgi uwsgi scgi].map { |kind| "#{kind}_temp_path #{kind};" }.join(" ")}
      access_log off;
      include shop.conf;
    }
  NGINX

  def setup
    @listener = TCPServer.new("127.0.0.1", 0)
    start_unit
    start_nginx
  end

  def teardown = @listener.close

  def test_the_app_gets_what_the_client_sent_and_nothing_that_it_forged
    body = Random.bytes(3 << 20)
    upload = client.post("/", body, headers: { "Host" => "shop.example.com", **DeployExample::FORGED })

    assert_equal Digest::SHA256.hexdigest(body), upload.body
    assert_equal "https://shop.example.com", upload["origin"]
    assert_equal "HTTP_X_FORWARDED_FOR=127.0.0.1 HTTP_X_FORWARDED_PROTO=https", upload["forwarded"]
  end

  def test_streams_and_upgrades_pass_at_once
    events = client.send_request("GET", "/events").tap(&:read_head)

    assert_equal "data: 1\n\n", events.read_chunk
    gate.open
    tunnel = client.send_request("GET", "/", headers: { "Connection" => "upgrade", "Upgrade" => "echo" })

    assert_equal 101, tunnel.read_head.status
    assert_equal "ping\n", tunnel.write("ping\n").read(5)
  end

  def test_the_upstream_connection_stays_open_and_a_request_waits_through_a_stop_and_a_start
    browser = client

    assert_equal 1, Array.new(3) { browser.get("/").fields.assoc("peer").last }.uniq.size
    assert_stops
    browser.send_request("POST", "/", body: "order")
    start_unit

    assert_equal Digest::SHA256.hexdigest("order"), browser.read_response.body
  end

  private

  def app = <<~RUBY
    require "digest/sha2"
    run(lambda do |env|
      if env["HTTP_UPGRADE"]
        [101, { "connection" => "upgrade", "upgrade" => "echo" }, ->(io) { io.write(io.gets) && io.close }]
      elsif env["PATH_INFO"] == "/events"
        [200, { "content-type" => "text/event-stream" }, Enumerator.new { _1 << "data: 1\\n\\n" && #{wait_at_gate} }]
      else
        headers = { "origin" => "\#{env["rack.url_scheme"]}://\#{env["HTTP_HOST"]}",
                    "peer" => env["puma.socket"].peeraddr[1].to_s, "forwarded" => #{DeployExample::FORWARDED} }
        [200, headers, [Digest::SHA256.hexdigest(env["rack.input"]&.read.to_s)]]
      end
    end)
  RUBY

  # Does what systemd does with the unit. The app's config has a port, as Rails' has, which must stay closed.
  def start_unit
    unit = DeployExample.read("shop.service", "127.0.0.1:9394" => "127.0.0.1:0", "=auto" => "=2")
    env = DeployExample.variables(unit, "Environment=").except("PWD").merge(Unbundled::VARIABLES, "LISTEN_FDS" => "1")
    @server = start_server(rackup: app, config: 'port 0, "127.0.0.1"', env:, 3 => @listener,
                           command: ["sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *ServerProcess::ONCILLA],
                           args: unit[/^ExecStart=.* oncilla (.*)/, 1].split)

    assert_equal ["http://127.0.0.1:#{@listener.addr[1]}"], server.urls
  end

  # nginx cannot pick a port, so it takes the upstream's on another loopback address.
  def start_nginx
    upstream = DeployExample.read("shop.socket")[/^ListenStream=(.*)/, 1]
    @front = "127.0.9.9:#{@listener.addr[1]}"
    site = DeployExample.read("nginx.conf", "server #{upstream}" => "server 127.0.0.1:#{@listener.addr[1]}",
                                            "listen 443" => "listen #{@front}", "/etc/shop/" => "")
    @nginx = spawn_server(command: ["sh", "-c", 'exec nginx -e stderr -p "$(pwd)" -c nginx.conf'],
                          files: { "nginx.conf" => MAIN_CONFIG, "shop.conf" => site, **Pki.files },
                          env: DeployExample::SBIN)
    @nginx.await("nginx to listen") { File.size?(@nginx.path("nginx.pid")) }
  end

  def client
    TlsClient.new("https://#{@front}", diagnostics: -> { @nginx.report + server.report }).tap { @clients << _1 }
  end
end
