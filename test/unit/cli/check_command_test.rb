# frozen_string_literal: true

require_relative "../config/config_helper"
require "oncilla/cli/command"
require "stringio"

class CheckCommandTest < Minitest::Test
  include ConfigHelper

  def test_shows_each_setting_with_its_source
    status, out, err = check("threads 2, 7\non_booted {}\non_booted {}", "-p", "81", env: { "WEB_CONCURRENCY" => "2" })

    assert_equal [0, ""], [status, err]
    assert_match(%r{^  max_threads +7 +config/puma.rb:1$}, out)
    assert_match(/^  binds +tcp:\S+:81 +--port$/, out)
    assert_match(/^  workers +2 +WEB_CONCURRENCY$/, out)
    assert_match(/^  after_booted +2 blocks /, out)
    refute_includes out, "the default"
  end

  def test_defaults_come_on_request_and_after_the_given_settings
    out = check("workers 2", "--defaults")[1]

    assert_match(/^  workers +2 .*^Defaults:.*^  preload +on +the default$/m, out)
    Oncilla::Config::OPTIONS.settings.each_key { |name| assert_match(/^  #{name}  /, out) }
  end

  def test_a_difference_from_puma_follows_the_settings
    assert_includes check("")[1], "persistent_timeout: 95s. Puma: 65s."
    refute_includes check("persistent_timeout 20")[1], "Puma: 65s"
    assert_includes check("prune_bundler")[1], "prune_bundler (config/puma.rb:1): The master keeps its bundle."
    refute_includes check("prune_bundler false")[1], "The master keeps its bundle."
  end

  def test_secrets_are_hidden
    status, out, err = check(<<~RUBY)
      activate_control_app "auto", auth_token: "hunter2"
      ssl_bind "127.0.0.1", 0, cert: "a", key: "b", key_password_command: "echo hunter2"
    RUBY

    assert_equal 0, status
    assert_match(/^  control_token +\(hidden\)/, out)
    refute_includes out + err, "hunter2"
  end

  def test_warnings_leave_the_status_alone
    status, _, err = check("workers 0\nfork_worker\nrestart_command 'bundle exec puma'\nrackup 'none.ru'")

    assert_equal 0, status
    assert_match(
      /:2: `fork_worker` does nothing without workers.*\n.*:3: `restart_command` runs Puma.*\n.*none.ru does not/, err
    )
  end

  def test_a_control_app_that_strangers_can_use_gets_a_warning
    assert_includes check('activate_control_app "tcp://0.0.0.0:9293", no_token: true')[2],
                    "config/puma.rb:1: the control app on tcp://0.0.0.0:9293 asks for no token"
    assert_includes check('activate_control_app "tcp://10.0.0.5:9293", auth_token: "", data_only: true')[2],
                    "can read the server's figures"
  end

  def test_a_control_app_with_a_token_or_out_of_reach_gets_none
    %w[auto unix://c.sock tcp://127.0.0.1:1 tcp://localhost:1 tcp://[::1]:1
       ssl://0.0.0.0:1?cert=a&ca=b&verify_mode=force_peer].each do |url|
      assert_empty check("activate_control_app #{url.dump}, no_token: true")[2]
    end

    assert_empty check('activate_control_app "tcp://0.0.0.0:9293"')[2]
  end

  def test_an_error_gives_status_1
    assert_equal [1, "", "Error: config/puma.rb:1: `worker` is not a setting. Did you mean `workers`?\n"],
                 check("worker 2")
  end

  def test_it_stops_before_a_config_boots_the_app
    tree = %w[config/environment.rb config.ru app.rb].to_h { |path| [path, "print 'booted'"] }
    ["require './config/environment'", "Kernel.load 'config.ru'", "rackup 'app.rb'; require './app'",
     "require 'rack'; app Rack::Builder.parse_file('config.ru')", "single { require './config/environment' }",
     "begin; require './config/environment'; rescue Exception; print 'rescued'; end"].each do |line|
      status = out = err = nil
      assert_silent { status, out, err = check("threads 7; queue_requests\n#{line}", tree:) }

      assert_equal 0, status
      assert_match(%r{^  max_threads +7 +config/puma.rb:1$}, out)
      assert_match(%r{`queue_requests` is ignored.*config/puma.rb:2: .*rest was not checked.*--boot-app}m, err)
      refute_includes out, "valid"
    end
  end

  def test_a_flag_lets_a_config_boot_the_app
    out = check("require './config/environment'; workers 2", "--boot-app", tree: { "config/environment.rb" => "" })[1]

    assert_match(/^  workers +2 .*is valid/m, out)
  end

  def test_a_hook_that_would_boot_the_app_does_not_stop_it
    assert_includes check("after_booted { require './config/environment' }")[1], "is valid."
  end

  def test_the_help_says_that_config_files_run
    assert_match(/Runs the config files.*--defaults.*--boot-app/m, check("raise", "--help")[1])
  end

  private

  def check(config, *flags, env: {}, tree: {})
    out = StringIO.new
    err = StringIO.new
    status = in_tree("config/puma.rb" => config, "config.ru" => "raise", **tree) do
      Oncilla::CLI::Command.new(["check", *flags], env:, out:, err:).run
    end
    [status, out.string, err.string]
  end
end
