# frozen_string_literal: true

require "test_helper"
require "support/pki"
require_relative "control_helpers"

class ControlCommandTest < ServerTest
  include ControlHelpers

  parallelize_me!

  ONCILLACTL = ["-I", File.join(ServerProcess::ROOT, "lib"), File.join(ServerProcess::ROOT, "exe/oncillactl")].freeze

  def test_oncillactl_uses_the_control_app_and_signals_as_each_command_needs
    start(:unpreloaded, config: CONTROL)

    assert_equal [0, "Oncilla is started\n", ""], by_state("status").to_a
    expecting("Workers: 3") { by_state("worker-count-up") }

    assert_operator JSON.parse(by_state("stats", "-Q").out).fetch("workers"), :>=, 2
  end

  def test_it_says_what_the_server_cannot_be_asked_and_signals_a_pid
    start(:single, config: %(#{CONTROL}\naccess_log "access.log"))
    expecting("Reopened the logs") { by_state("reopen-log") }
    expecting("Thread main of pid") { by_state("info") }

    assert_match(/refused the token/, oncillactl("-C", state["control_url"], "-T", "wrong", "stop").err)
    assert_match(/needs the control app/, by_pid("stats").err)
    assert_equal 0, by_pid("stop").status
    assert_equal Signal.list["TERM"], server.await_exit.termsig
  end

  def test_reload_worker_directory_starts_later_workers_in_the_current_release
    Dir.mktmpdir do |root|
      %w[one two].each { |name| File.write("#{FileUtils.mkdir("#{root}/#{name}").first}/config.ru", release(name)) }
      File.symlink("one", "#{root}/current")
      start(:unpreloaded, rackup: nil, config: <<~RUBY)
        directory "#{root}/current"
        activate_control_app
        state_path "#{root}/state.yml"
      RUBY
      FileUtils.ln_sf("two", "#{root}/next")
      File.rename("#{root}/next", "#{root}/current")
      oncillactl("-S", "#{root}/state.yml", "reload-worker-directory")
      expecting("Workers: 3") { server.signal("TTIN") }

      assert_equal(%w[one one two], await_children(3).map { |pid| folder_of(pid) }.sort)
    end
  end

  def test_a_server_without_workers_is_not_suspended_by_a_change_of_their_count
    start(:single, config: STATE)

    %w[worker-count-up worker-count-down].each do |command|
      assert_includes by_state(command).err, "needs a server with workers"
    end
    assert_serves "one"
  end

  def test_the_control_app_speaks_tls_across_a_restart
    start(:single, files: Pki.files, config: <<~RUBY)
      activate_control_app "ssl://127.0.0.1:0?cert=cert.pem&key=key.pem"
      #{STATE}
    RUBY
    expecting(RESTARTED) { assert_equal "", by_state("restart").err }

    assert_match(%r{\Assl://127.0.0.1:\d+\z}, state.fetch("control_url"))
    assert_equal 0, JSON.parse(by_state("stats", "-Q").out).fetch("backlog")
  end

  def test_restart_starts_a_server_that_is_not_running_and_the_config_says_where_it_is
    @server = start_server(rackup: release("one"), command: [RbConfig.ruby, *ONCILLACTL], args: ["restart"],
                           files: { "config/puma.rb" => %(bind "tcp://127.0.0.1:0"\npidfile "pid"\n) })
    deploy("two")
    expecting(RESTARTED) { run_program(*ONCILLACTL, "restart") }

    assert_serves "two"
  end

  def test_a_file_that_names_another_program_gets_it_no_signal
    Dir.mktmpdir do |folder|
      IO.popen(["cat"], "r+") do |stranger|
        File.write("#{folder}/state", "---\npid: #{stranger.pid}\n")
        outcome = oncillactl("-S", "#{folder}/state", "stop")
        stranger.puts("alive")

        assert_equal [1, "alive\n"], [outcome.status, stranger.gets]
        assert_includes outcome.err, "#{folder}/state is left over from process #{stranger.pid}"
      end
    end
  end

  def test_errors_say_what_is_wrong
    Dir.mktmpdir do |folder|
      File.write("#{folder}/empty", "")
      UNIXServer.open("#{folder}/mute") do
        mistakes(folder).each do |argv, message|
          outcome = oncillactl("-F", "-", *argv)

          assert_equal [1, ""], [outcome.status, outcome.out]
          assert_includes outcome.err, message
        end
      end
    end
  end

  private

  def folder_of(pid) = File.basename(File.readlink("/proc/#{pid}/cwd"))

  def by_state(*argv) = oncillactl(*argv, "-S", state_path)

  def by_pid(command) = oncillactl("-p", server.pid.to_s, command)

  def mistakes(folder)
    { %w[stpo] => "Did you mean `stop`?", [] => "expected one command", %w[--nope stop] => "invalid option: --nope",
      %w[status] => "Give -S, -P or -p", %w[-p 0 status] => "not a process id",
      %W[-S #{folder}/none status] => "there is no #{folder}/none", %W[-S #{folder}/empty status] => "has no pid",
      %W[-P #{folder}/empty status] => "not a process id", %W[-S #{folder} status] => "is a directory",
      %W[-C unix://#{folder}/none status] => "nothing listens", %w[-C nonsense status] => "is not an address",
      %W[-C unix://#{folder}/mute --timeout 10ms stats] => "did not answer within 0.01s" }
  end
end
