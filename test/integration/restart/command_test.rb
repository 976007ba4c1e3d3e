# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"
require "rack/version"
require "shellwords"
require "support/rails_example"

# What a restart runs: the program that hosts the server, or `restart_command`, after `before_restart`.
class RestartCommandTest < ServerTest
  include RestartHelpers

  parallelize_me!

  RACKUP = Rack.release < "3" ? 'require "rack"; Rack::Server.start' : 'require "rackup"; Rackup::Server.start'

  %i[single preloaded].each do |mode|
    define_method(:"test_#{mode}_restarts_under_rackup_and_keeps_its_pid_file") do
      start(mode, files: { "rackup" => RACKUP }, args: %w[-s oncilla -o 127.0.0.1 -p 0 -E none -P rack.pid],
                  command: [RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"), "rackup"])
      under_traffic do
        deploy("broken", "raise 'no database'")
        fail_to_restart

        assert_pid_file server.path("rack.pid")
        %w[USR1 USR2].each do |signal|
          deploy(signal)
          restart(signal)
          await_children(mode == :single ? 0 : 2)

          assert_serves signal
          assert_pid_file server.path("rack.pid")
        end
      end

      assert_stops
      refute_path_exists server.path("rack.pid")
    end

    define_method(:"test_#{mode}_runs_before_restart_once_and_only_for_a_release_that_boots") do
      start(mode, config: "before_restart { puts \"leaving \#{Process.pid}\"; raise 'hook fault' }")
      deploy("broken", "raise 'no database'")
      fail_to_restart
      deploy("two")
      restart
      server.await_log("hook fault")

      assert_equal ["leaving #{server.pid}"], server.log.scan(/^leaving \d+/)
      assert_serves "two"
    end
  end

  def test_a_restart_under_rackup_keeps_its_load_path_and_libraries
    start(:single, rackup: release("\#{EDITION}"), files: { "rackup" => RACKUP, "my lib/edition.rb" => "EDITION = 1" },
                   args: "-I 'my lib' -r edition -q -s oncilla -o 127.0.0.1 -p 0 -E none".shellsplit,
                   command: [RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"), "rackup"])
    server.write("my lib/edition.rb", "EDITION = 2")
    restart

    assert_serves "2"
  end

  def test_a_restart_under_rackup_with_no_temporary_directory_leaves_the_server_serving
    read_only = 'after_booted { def Dir.tmpdir = raise(ArgumentError, "could not find a temporary directory") }'
    start(:single, config: read_only, files: { "rackup" => RACKUP },
                   args: %w[-s oncilla -o 127.0.0.1 -p 0 -E none -P rack.pid],
                   command: [RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"), "rackup"])
    fail_to_restart

    assert_serves "one"
  end

  def test_a_cluster_restarts_under_rails_server_and_keeps_its_pid_file
    Dir.mktmpdir do |dir|
      pid_file = File.join(dir, "server.pid")
      env = { "ONCILLA_WORKERS" => "1", "PATH" => "#{RbConfig::CONFIG["bindir"]}:#{ENV.fetch("PATH")}" }
      @server = start_server(**RailsExample.rails_server(*%w[-u oncilla -b 127.0.0.1 -p 0 -P], pid_file, env:))
      client = connect.tap { |kept| kept.get("/up") }
      old = await_children(1)
      restart(timeout: 60)

      refute_equal old, await_children(1)
      assert_equal 200, client.get("/up").status
      assert_pid_file pid_file
      assert_stops
      refute_path_exists pid_file
    end
  end

  def test_restart_command_runs_with_the_arguments_of_the_server
    command = ["env", "NAME=by command", *ServerProcess::ONCILLA].shelljoin
    start(:preloaded, config: "restart_command #{command.inspect}", rackup: release("\#{ENV.fetch('NAME', 'one')}"))
    under_traffic do
      restart

      assert_serves "by command"
    end

    assert_equal 1, server.urls.size
  end

  def test_a_restart_command_that_runs_puma_is_ignored
    start(:preloaded, config: "restart_command 'bundle exec puma'")
    restart

    assert_serves "one"
  end

  { "is_missing" => "./absent", "starts_no_server" => "true" }.each do |fault, command|
    define_method(:"test_a_restart_command_that_#{fault}_leaves_the_server_serving") do
      start(:preloaded, config: "restart_command #{command.inspect}")
      fail_to_restart

      assert_serves "one"
    end
  end

  private

  def assert_pid_file(path)
    text = server.await("the pid file") { read_if_there(path).then { _1 unless _1.empty? } }

    assert_equal server.pid, Integer(text)
  end
end
