# frozen_string_literal: true

require "json"
require "test_helper"
require_relative "plugin_helpers"

# What a plugin written for Puma can call.
class PluginApiTest < ServerTest
  include PluginHelpers

  parallelize_me!

  PROBE = <<~'RUBY'
    module Puma
      class DSL
        def greeting(text, loud: false)
          @options[:greeting] = loud ? text.upcase : text
          tag "greeter"
        end
      end
    end

    Puma::Plugin.create do
      def config(dsl) = dsl.threads(2, 3)

      def start(launcher)
        log = launcher.log_writer
        log.log "options #{launcher.options.values_at(:greeting, :tag, :max_threads, :workers).join(" ")}"
        in_background { log.log "background" }
        launcher.events.on_booted { log.log "booted with #{launcher.stats[:max_threads]} threads" }
        launcher.events.after_stopped { raise "one block fails" }
        launcher.events.on_stopped { log.log "stopped under #{Puma::Const::CODE_NAME}" }
      end
    end
  RUBY

  STATS = 'run ->(_) { [200, { "keys" => Puma.stats_hash.keys.inspect }, [Puma.stats]] }'

  BUNDLES.each do |name, bundle|
    define_method(:"test_a_plugin_configures_starts_and_hears_events_#{name}") do
      serve("plugin :probe\ngreeting 'hi', loud: true", bundle:, plugins: { probe: PROBE })
      server.await_log("booted with 3 threads")
      server.await_log("background")

      assert_stops

      assert_includes server.log, "options HI greeter 3 0"
      assert_includes server.log, "Error in a plugin's after_stopped block: RuntimeError: one block fails"
      assert_equal name == :alone, server.log[/stopped under (.+)/, 1] == "Oncilla"
    end

    define_method(:"test_stats_count_requests_in_single_mode_#{name}") do
      serve("threads 4", bundle:, rackup: STATS)
      response = connect.get("/")

      assert_equal [4, 1, 3], JSON.parse(response.body).values_at("max_threads", "busy_threads", "pool_capacity")
      assert_includes response["keys"], ":backlog"
    end
  end

  def test_an_initializer_reads_the_options
    initializer = "warn Puma.cli_config.options.values_at(:workers, :max_threads).inspect"
    serve("workers 2\nthreads 4", rackup: "#{initializer}\n#{STATS}")

    assert server.await_log("[2, 4]")
  end

  def test_stats_list_the_workers_in_the_master_and_none_in_a_worker
    serve("workers 2\npreload_app! false\nafter_booted { puts \"master \#{Puma.stats}\" }", rackup: STATS)
    master = JSON.parse(server.await_log(/^master (.+)/)[1])

    assert_equal [2, [0, 1]], [master["booted_workers"], master["worker_status"].map { |worker| worker["index"] }]
    assert_empty JSON.parse(connect.get("/").body).fetch("worker_status")
  end

  def test_a_plugin_named_by_the_flag_and_the_file_starts_once
    serve("greeting 'hi'\nplugin 'probe'", plugins: { probe: PROBE }, args: %w[--plugin probe])

    assert_stops

    assert_equal ["options hi greeter 3 0"], server.log.scan(/^options.*/)
  end

  def test_an_unknown_plugin_names_its_line_and_the_nearest
    assert_refused "config/puma.rb:2: there is no plugin `tmp_restrat`. Did you mean `tmp_restart`?",
                   launch("threads 1\nplugin :tmp_restrat")
    assert_refused "--plugin: there is no plugin `sidekiq`. Add the gem", launch("", args: %w[--plugin sidekiq])
  end

  def test_a_plugin_whose_own_require_fails_is_not_called_unknown
    assert_refused "config/puma.rb:1: cannot load such file -- absent",
                   launch("plugin :needy", plugins: { needy: 'require "absent"' })
  end

  def test_a_plugin_that_raises_ends_a_first_start
    broken = "Puma::Plugin.create { def start(_) = raise('no licence') }"

    assert_refused "config/puma.rb:1: the plugin `broken` failed to start: no licence",
                   launch("plugin :broken", plugins: { broken: })
  end

  private

  def assert_refused(message, server)
    assert_equal 1, server.await_exit.exitstatus
    assert_includes server.stderr, message
  end
end
