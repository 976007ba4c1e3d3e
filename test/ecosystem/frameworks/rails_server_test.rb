# frozen_string_literal: true

require "json"
require "test_helper"
require_relative "rails_helpers"

# A day's development in newly generated apps, whose config/puma.rb stays as it is.
class GeneratedRailsServerTest < ServerTest
  include GeneratedRailsHelpers

  parallelize_me!

  def test_bin_dev_in_rails_8
    generate(GeneratedRails::V8)
    port = free_port
    server = start_script("bin/dev", env: { "PORT" => port.to_s })

    assert_equal port, server.port
    assert_develops server
  end

  def test_rails_server_in_rails_7_1_on_rack_2
    generate(GeneratedRails::V7_1)
    port = free_port
    server = start_script("bin/rails", "server", "-p", port.to_s, "-b", "127.0.0.1")

    assert_equal ["http://127.0.0.1:#{port}"], server.urls
    assert_develops server
  end

  def test_a_port_in_the_config_file_is_open_to_this_machine_alone
    generate(GeneratedRails::V8)
    edit("config/puma.rb", "3000)", "0)")
    server = start_script("bin/rails", "server")

    assert_equal "oncilla", get(server, "/server")
    assert_empty server.urls.map { |url| URI(url).hostname } - %w[127.0.0.1 ::1]
  end

  def test_an_app_goes_from_puma_to_oncilla_and_back_by_one_gemfile_line
    generate(GeneratedRails::V8)
    File.write(path("config/oncilla.rb"), "threads 2")

    edit_gemfile(AppBundle::ONCILLA_LINE, PUMA_LINE)

    assert_served_by "puma", log: /Max threads: 3/
    edit_gemfile(PUMA_LINE, AppBundle::ONCILLA_LINE)

    assert_served_by "oncilla", log: "Threads: 2 (from config/oncilla.rb:1)"
    edit_gemfile(AppBundle::ONCILLA_LINE, PUMA_LINE)

    assert_served_by "puma", log: /Max threads: 3/
  end

  { 8 => GeneratedRails::V8, "7_1" => GeneratedRails::V7_1 }.each do |version, rails|
    define_method(:"test_beside_puma_rails_#{version}_picks_oncilla_by_name") do
      generate(rails)
      add_puma

      assert_served_by "puma", log: "Booting Puma"
      assert_served_by "oncilla", "-u", "oncilla", log: "Booting Oncilla"
    end
  end

  private

  def assert_served_by(name, *args, log:)
    server = start_script("bin/rails", "server", "-p", "0", "-b", "127.0.0.1", *args)

    assert_equal name, get(server, "/server")
    assert_match log, server.log
    assert_stops
  end

  def assert_develops(server)
    assert_equal "oncilla", get(server, "/server")
    assert_reloads server
    assert_streams server
    assert_broadcasts server
    assert_restarts server
    refute_match(/warning|error/i, server.stderr)
    assert_stops
  end

  def assert_reloads(server)
    assert_equal "first draft", get(server, "/greeting")
    edit("app/controllers/probes_controller.rb", "first draft", "second draft")

    assert_equal "second draft", get(server, "/greeting")
  end

  def assert_streams(server)
    client = connect(server).send_request("GET", "/ticks").tap(&:read_head)

    assert_equal "tick\n", client.read_chunk
    FileUtils.touch(path("go_on"))

    assert_equal ["tock\n", nil], [client.read_chunk, client.read_chunk]
  end

  def assert_broadcasts(server)
    cable = connect(server)
    upgrade = { "Upgrade" => "websocket", "Connection" => "Upgrade", "Origin" => "http://localhost",
                "Sec-WebSocket-Version" => 13, "Sec-WebSocket-Key" => ["sixteen bytes..."].pack("m0") }

    assert_equal 101, cable.get("/cable", headers: upgrade).status
    cable.read_until("welcome")
    cable.write(text_frame(JSON.generate(command: "subscribe", identifier: JSON.generate(channel: "NewsChannel"))))
    cable.read_until("confirm_subscription")
    get(server, "/announce?text=extra")

    assert_match(/"message":"extra"\z/, cable.read_until('"extra"'))
    cable.close
  end

  # A short frame under a mask of zeros, which leaves the text as it is (RFC 6455, section 5.2).
  def text_frame(text) = [0x81, 0x80 | text.bytesize, 0, text].pack("CCNa*")

  def assert_restarts(server)
    File.write(path("config/initializers/news.rb"), 'puts "a new initializer"')
    @rails.bundle.run(path("bin/rails"), "restart", env:, chdir: @root)
    server.await_log("Restarted", timeout: 60)

    assert_includes server.log, "a new initializer"
    assert_equal ["oncilla", server.pid], [get(server, "/server"), Integer(File.read(path("tmp/pids/server.pid")))]
  end
end
