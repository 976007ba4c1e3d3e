# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"

# What a restart picks up besides the code: the config, the Gemfile and a `current` link.
class RestartChangesTest < ServerTest
  include RestartHelpers

  parallelize_me!

  { "shared" => ServerProcess::LOOPBACK, "reuse_port" => "#{ServerProcess::LOOPBACK}?reuse_port=true",
    "unix" => "unix://app.sock" }.each do |kind, bind|
    define_method(:"test_the_worker_count_and_the_mode_change_on_a_#{kind}_socket") do
      start(:preloaded, binds: [bind])
      under_traffic do
        [3, 1, 0, 2].each do |count|
          server.write("config/oncilla.rb", "workers #{count}")
          deploy("with#{count}")
          restart
          await_children(count)

          assert_serves "with#{count}"
        end
      end

      assert_equal 1, server.urls.size
      assert_stops
      refute_path_exists server.path("app.sock")
    end
  end

  %i[single preloaded].each do |mode|
    define_method(:"test_#{mode}_adds_and_removes_binds_and_keeps_the_rest") do
      kept = "bind '#{ServerProcess::LOOPBACK}'"
      start(mode, config: [kept, "bind 'unix://old.sock'"], binds: []).await_ready(listeners: 2)
      under_traffic do
        configure(mode, kept, "bind 'unix://new.sock'")
        restart
        await_children(mode == :single ? 0 : 2)

        assert_serves "one", "unix://#{server.path("new.sock")}"
      end

      refute_path_exists server.path("old.sock")
    end
  end

  def test_a_bind_that_clashes_with_the_servers_own_fails_the_trial_and_says_why
    bind = "tcp://127.0.0.1:#{Addrinfo.tcp("127.0.0.1", 0).bind { |socket| socket.local_address.ip_port }}"
    start(:single, config: "bind '#{bind}'", binds: [])
    configure(:single, "bind '#{bind}?reuse_port=true'")
    fail_to_restart
    server.await_log("This server holds that port")

    assert_serves "one"
  end

  def test_usr1_without_preloading_leaves_the_config_unread
    start(:unpreloaded)
    configure(:unpreloaded, "raise 'unread'")
    deploy("two")
    restart("USR1")

    assert_serves "two"
  end

  %i[directory pwd].product(MODES.keys).each do |means, mode|
    define_method(:"test_#{mode}_follows_current_by_#{means}") do
      start_in_current(mode, means)
      under_traffic do
        { "two" => "USR1", "three" => "USR2" }.each do |name, signal|
          point_current_at(name)
          restart(signal)

          assert_serves name
        end
      end
    end
  end

  MODES.each_key do |mode|
    define_method(:"test_#{mode}_restarts_after_the_running_release_was_deleted") do
      start_in_current(mode, :pwd)
      point_current_at("two")
      FileUtils.rm_rf(server.path("one"))
      expecting(/^Restarted$|#{FAILED}/o) { server.signal("USR1") }

      refute_includes server.log, FAILED
      assert_serves "two"
    end
  end

  def test_each_release_gets_its_own_gemfile_and_a_bad_one_changes_nothing
    files = %w[one three].map { |name| bundled_release(name) }.reduce(:merge)
    files.merge!("two/config.ru" => release("two"), "two/Gemfile" => 'gem "edition", path: "nowhere"')
    start_in_current(:preloaded, :pwd, files:, command: [RbConfig.ruby, Gem.bin_path("bundler", "bundle"), "exec"])
    under_traffic do
      point_current_at("two")
      fail_to_restart

      assert_match(/nowhere.*does not exist/, server.log)
      point_current_at("three")
      restart

      assert_serves "three"
    end
  end

  private

  # A release that takes its name from a gem.
  def bundled_release(name)
    { "#{name}/Gemfile" => %(gem "edition", "1.0", path: "#{name}_gem"),
      "#{name}/#{name}_gem/lib/edition.rb" => "EDITION = #{name.inspect}",
      "#{name}/config.ru" => release("\#{EDITION}", 'require "edition"') }
  end

  # A shell enters the link, as it does in a deploy script. An init system sets no PWD.
  def start_in_current(mode, means, files: {}, command: [])
    names = %w[one two three]
    config = [MODES.fetch(mode), ('directory ENV.fetch("CURRENT")' if means == :directory)].join("\n")
    files = names.flat_map { [["#{_1}/config.ru", release(_1)], ["#{_1}/config/oncilla.rb", config]] }.to_h.merge(files)
    script = %(ln -s one current; cd current; export CURRENT="$PWD"; exec env #{"-u PWD" if means == :directory} "$@")
    @server = start_server(files:, command: ["sh", "-c", script, "sh", *command, *ServerProcess::ONCILLA],
                           binds: [ServerProcess::LOOPBACK], env: Unbundled::VARIABLES)
  end
end
