# frozen_string_literal: true

require "test_helper"
require_relative "plugin_helpers"

# Plugins and their children across restarts.
class PluginRestartTest < ServerTest
  include PluginHelpers

  parallelize_me!

  # One child is kept as Solid Queue keeps its own. The other, as with Tailwind, is never stopped for a restart.
  # Like both, the plugin stops the server if a child goes.
  PARENT = <<~'RUBY'
    Puma::Plugin.create do
      def start(launcher)
        @early = child("early")
        launcher.events.after_booted { @late = child("late") }
        launcher.events.before_restart { Process.wait(@late) if Process.kill("KILL", @late) }
        in_background do
          Process.wait(@early)
        ensure
          Process.kill("INT", Process.pid) unless Thread.current.status == "aborting"
        end
      end

      def child(kind) = fork { sleep }.tap { |pid| puts "#{kind} child #{pid}" }
    end
  RUBY

  MODES.each do |mode, config|
    define_method(:"test_a_restart_replaces_each_child_once_in_#{mode}_mode") do
      serve_parent(config)
      restart("USR2")

      assert_equal({ "early" => [true, false], "late" => [true, false] }, children_ended)
      assert_stops

      assert_equal({ "early" => [true, true], "late" => [true, true] }, children_ended)
    end
  end

  def test_a_phased_restart_fires_both_events_and_starts_no_plugin_again
    serve_parent("workers 1")
    restart("USR1")

    assert_equal({ "early" => [false], "late" => [true, false] }, children_ended)
  end

  { "USR1" => "workers 1", "USR2" => MODES[:single] }.each do |signal, config|
    define_method(:"test_a_broken_release_leaves_the_children_alone_after_#{signal.downcase}") do
      serve_parent(config)
      server.write("config.ru", "raise 'broken'")
      server.signal(signal)
      server.await_log("Restart failed")

      assert_equal({ "early" => [false], "late" => [false] }, children_ended)
    end
  end

  def test_a_failed_boot_leaves_no_child
    launch("plugin :parent", plugins: { parent: PARENT }, rackup: "raise 'broken'").await_exit

    assert_equal({ "early" => [true] }, children_ended)
  end

  def test_a_stop_ends_children_however_they_were_started
    plugin = <<~'RUBY'
      Puma::Plugin.create do
        def start(_launcher)
          @pipe = IO.popen(%w[sleep 60])
          puts "spawned child #{spawn("sleep", "60")}", "piped child #{@pipe.pid}"
        end
      end
    RUBY
    serve("plugin :parent", plugins: { parent: plugin })

    assert_stops

    assert_equal({ "spawned" => [true], "piped" => [true] }, children_ended)
  end

  def test_touching_the_file_restarts_once_each_time
    serve("plugin :tmp_restart\nplugin :systemd")
    [1, 2].each do |count|
      server.write("config.ru", "run ->(_) { [200, {}, ['release #{count}']] }")
      server.write("tmp/restart.txt", count.to_s)
      server.await_log(/^Restarted$/, count:)

      assert_equal "release #{count}", connect.get("/").body
    end

    assert_equal 2, server.log.scan("Restarting once").size
  end

  private

  def serve_parent(config) = serve("#{config}\nplugin :parent", plugins: { parent: PARENT }).await_log("late child")

  def restart(signal)
    server.signal(signal)
    server.await_log("late child", count: 2)
  end

  def children_ended
    server.log.scan(/^(\w+) child (\d+)/).group_by(&:first).transform_values { |all| all.map { ended?(_1.last) } }
  end
end
