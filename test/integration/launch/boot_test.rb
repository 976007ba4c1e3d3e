# frozen_string_literal: true

require "test_helper"

class BootTest < ServerTest
  parallelize_me!

  HELLO = 'run ->(_env) { [200, {}, ["hello"]] }'

  def test_the_banner_says_what_is_running
    server = start_server(rackup: HELLO, config: "threads 1, 3", args: %w[-e staging])

    assert_match(/\AOncilla \S+ on Ruby #{RUBY_VERSION}.*, pid #{server.pid}\n/, server.stdout)
    assert_equal ["* Environment: staging", "* Threads: 1 to 3 (from config/oncilla.rb:1)",
                  "* Config: config/oncilla.rb", "* Listening on http://127.0.0.1:#{server.port}"],
                 server.stdout.lines(chomp: true).drop(1).grep_v(/\A\* Scheduling: /)
    assert_empty server.stderr
  end

  def test_every_listener_serves
    binds = ["tcp://127.0.0.1:0", "unix://app.sock"]
    binds << "tcp://[::1]:0" if Socket.ip_address_list.any?(&:ipv6_loopback?)
    binds << "unix://@oncilla-test-#{Process.pid}" if ExpectedSkips::LINUX
    server = start_server(rackup: HELLO, binds:)

    assert_equal(["hello"] * binds.size, server.urls.map { |url| connect(server, url).get("/").body })
    assert_includes server.urls, "unix://#{server.path("app.sock")}"
  end

  def test_a_named_config_file_directory_and_rackup_file
    files = { "settings.rb" => 'directory "site"; environment "production"',
              "site/app.ru" => 'run ->(_env) { [200, {}, [ENV["RACK_ENV"], " ", File.basename(Dir.pwd)]] }' }

    assert_equal "production site", connect(start_server(files:, args: %w[-C settings.rb app.ru])).get("/").body
  end

  def test_an_app_in_the_config_file_needs_no_rackup_file
    server = start_server(config: 'app { |_env| [200, {}, ["inline"]] }')

    assert_equal "inline", connect(server).get("/").body
  end

  def test_a_rackup_file_from_windows_under_the_c_locale
    rackup = "\uFEFF# café\r\nrun ->(_env) { [200, {}, ['é']] }\r\n__END__\r\nnotes\r\n"

    assert_equal "é".b, connect(start_server(rackup:, env: { "LC_ALL" => "C" })).get("/").body
  end

  def test_a_ruby_file_gives_the_constant_named_after_it
    files = { "my_app.rb" => 'MyApp = ->(_env) { [200, {}, ["constant"]] }' }

    assert_equal "constant", connect(start_server(files:, args: %w[my_app.rb])).get("/").body
  end

  def test_warnings_do_not_stop_the_boot
    server = start_server(rackup: HELLO, config: 'queue_requests; spool_dir "none"')

    assert server.await_log("Warning: config/oncilla.rb:1: `queue_requests` is ignored")
    assert server.await_log("Warning: none is not a writable directory")
  end

  def test_threads_have_names_that_top_shows
    skip "reads /proc" unless ExpectedSkips::LINUX
    server = start_server(rackup: HELLO, config: "threads 2")
    names = server.await("three named threads") do
      found = Dir["/proc/#{server.pid}/task/*/comm"].map { |path| File.read(path).chomp }.grep(/\Aoncilla (io|app)/)
      found if found.size >= 3
    end

    assert_equal ["oncilla app N", "oncilla app N", "oncilla io"], names.uniq.map { _1.sub(/\d+\z/, "N") }.sort
  end

  def test_a_port_in_use
    TCPServer.open("127.0.0.1", 0) do |rival|
      bind = "tcp://127.0.0.1:#{rival.addr[1]}"

      assert_refused(/cannot listen on #{bind}: address already in use\. Stop .*/, rackup: HELLO, binds: [bind])
    end
  end

  def test_a_missing_rackup_file
    assert_refused(%r{cannot read /.*/config\.ru: no such file or directory\. Start .*})
  end

  def test_a_missing_directory
    assert_refused(/--dir: cannot enter the directory none: no such file .*/, args: %w[--dir none])
  end

  def test_a_wrong_setting
    assert_refused(%r{config/oncilla.rb:2: head_limit "big" is not a size\. .*}, config: "\nhead_limit 'big'")
  end

  def test_a_rackup_file_that_runs_no_application
    assert_refused(/.*config\.ru gave a String, which has no `call` method\. .*/, rackup: 'run "hello"')
  end

  def test_an_application_that_fails_to_load_shows_its_own_frames
    own_frames = /.*config\.ru:2:in .*no database \(RuntimeError\)(\n.*builder\.rb.*)*/

    assert_refused(/config\.ru failed to load\.\n  #{own_frames}/, rackup: "\nraise 'no database'")
  end

  private

  def assert_refused(message, **options)
    server = spawn_server(**options)

    assert_equal 1, server.await_exit.exitstatus
    assert_match(/\AError: #{message}\n\z/, server.log)
  end
end
