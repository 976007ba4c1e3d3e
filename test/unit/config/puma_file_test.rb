# frozen_string_literal: true

require_relative "config_helper"
require "oncilla/cli/arguments"

# What files and command lines that were written for Puma hold.
class PumaFileTest < Minitest::Test
  include ConfigHelper

  VALUES = {
    "force_shutdown_after" => { force_shutdown_after: :forever },
    "force_shutdown_after(-1)" => { force_shutdown_after: :forever },
    "force_shutdown_after :immediately" => { force_shutdown_after: 0 },
    "force_shutdown_after '2.5'" => { force_shutdown_after: 2.5 },
    "shutdown_debug" => { shutdown_debug: true },
    "shutdown_debug on_force: true" => { shutdown_debug: :on_force },
    "shutdown_debug false, on_force: true" => { shutdown_debug: false },
    "set_remote_address" => { remote_address: :socket },
    "set_remote_address :localhost" => { remote_address: "127.0.0.1" },
    "set_remote_address '::1'" => { remote_address: "::1" },
    "set_remote_address proxy_protocol: :v1" => { remote_address: :socket, proxy_protocol: true },
    "supported_http_methods %w[GET PROPFIND]" => { supported_http_methods: %w[GET PROPFIND] },
    "supported_http_methods :any" => { supported_http_methods: :any },
    "max_keep_alive Float::INFINITY" => { max_keep_alive: nil },
    "max_keep_alive 0" => { max_keep_alive: 1 },
    "worker_timeout 1_000_000_000" => { worker_timeout: 1_000_000_000 },
    "first_data_timeout 10**9; persistent_timeout 0" => { first_data_timeout: 365 * 86_400, persistent_timeout: 0.001 },
    "workers 3 * 0.5; threads 2.0, 7.5" => { workers: 1, min_threads: 2, max_threads: 7 },
    "workers 2\nreturn if true\nworkers 3" => { workers: 2 },
    "stdout_redirect STDOUT, STDERR" => { redirect_stdout: nil, redirect_stderr: nil },
    "stdout_redirect 'a', nil, append: true" => { redirect_stdout: "a", redirect_append: true },
    "File.open('/dev/null') { |file| stdout_redirect file }" => { redirect_stdout: File::NULL },
    "activate_control_app 'auto', data_token: ' see '" => { control_data_token: "see" },
    "activate_control_app 'auto', data_token: :none" => { control_data_token: false },
    "activate_control_app 'auto', data_token: ' '" => { control_data_token: nil },
    "@options[:state] = 'a'" => { state: "a" },
    "clean_thread_locals" => { fiber_per_request: true },
    "rack_url_scheme" => { rack_url_scheme: nil },
    "mutate_stdout_and_stderr_to_sync_on_write false" => { sync_output: false },
    "workers 2; prune_bundler" => { preload?: false },
    "workers 1; fork_worker 0" => { preload?: true },
    "workers 2; fork_worker; preload_app! false" => { preload?: false },
    "inject { threads 3 }; workers get(:max_threads) + get(:none, 1)" => { workers: 4 },
    "@options[:workers] = '2'; @options[:preload_app] = false" => { workers: 2, preload?: false },
    "tag @config.options[:environment]" => { tag: "development" }
  }.freeze

  REFUSALS = {
    "daemonize" => "`daemonize` is not a setting",
    "nakayoshi_fork" => "`nakayoshi_fork` is not a setting",
    "rackup DefaultRackup" => "uninitialized constant DefaultRackup",
    "environment -> { 'staging' }" => "is not text",
    "set_remote_address :header" => ":header is not a source",
    "set_remote_address proxy_protocol: :v3" => ":v3 is not a choice",
    "supported_http_methods []" => "[] is not a list of methods",
    "force_shutdown_after :never" => ":never is not a duration",
    "pidfile STDOUT" => "is not text",
    "@options[:workers] = 'many'" => '"many" is not a whole number',
    "workers Absent.count" => "uninitialized constant Absent. This file runs before the application loads"
  }.freeze

  def test_values
    VALUES.each do |text, expected|
      settings = load_settings(text)

      assert_equal expected, expected.to_h { |name, _| [name, settings.public_send(name)] }, text
    end
  end

  def test_refusals_name_the_line
    REFUSALS.each { |text, cause| assert_match(%r{\Aconfig/oncilla.rb:1: .*#{Regexp.escape(cause)}}, refusal(text)) }
  end

  def test_every_method_of_pumas_dsl_is_known
    source = File.read(File.join(Gem.loaded_specs.fetch("puma").full_gem_path, "lib/puma/dsl.rb"))
    names = source.split(/^ +private$/).first.scan(/^ +(?:def|alias|alias_method) :?([a-z]\w+!?)[ (,\n]/).flatten

    assert_operator names.size, :>, 70
    assert_equal [:initialize], names.map(&:to_sym) - Oncilla::Config::DSL.public_instance_methods(false)
  end

  def test_the_default_host_applies_to_later_ports
    assert_equal %w[tcp://localhost:1 tcp://127.0.0.2:2],
                 load_settings("set_default_host 'localhost'; port 1; port 2, '127.0.0.2'").binds.map(&:to_s)
  end

  def test_other_keys_of_options_are_kept_for_plugins
    options = load_settings("@options[:mode] = :async; bind 'unix://a'").puma_options

    assert_equal [:async, ["unix://a"], 0], options.values_at(:mode, :binds, :workers)
  end

  def test_load_warns_and_load_from_reads
    tree = { "more.rb" => "workers 3", "bad.rb" => "\nraise 'no'" }

    assert_equal([0, 1], load_settings("load 'more.rb'", tree:).then { [_1.workers, _1.warnings.size] })
    assert_equal 3, load_settings("_load_from 'more.rb'", tree:).workers
    assert_equal "bad.rb:2: no (RuntimeError)", refusal("_load_from 'bad.rb'", tree:)
  end

  def test_variables
    env = { "PUMA_FIBER_PER_REQUEST" => "1", "PUMA_LOG_CONFIG" => "all", "PUMA_SKIP_SIGUSR2" => "1",
            "SCRIPT_NAME" => "/shop", "ONCILLA_REMOTE_ADDRESS" => "header:X-Real-IP" }
    settings = load_settings(env:)

    assert_equal [true, true, true, "/shop", "HTTP_X_REAL_IP"],
                 [settings.fiber_per_request, settings.debug, settings.skip_sigusr2, settings.script_name,
                  settings.remote_address.env_key]
  end

  def test_pumas_constants_have_pumas_values
    probe = "require 'puma'; p Puma::Const::SUPPORTED_HTTP_METHODS, Puma::Const::IANA_HTTP_METHODS, " \
            "Puma.mri?, Puma.forkable?, Puma.jruby?, Puma.windows?, Puma.osx?"
    ours, pumas = [File.expand_path("../../../compat", __dir__), "."].map do |directory|
      IO.popen([RbConfig.ruby, "-e", "$:.unshift(ARGV.first); #{probe}", directory], &:read)
    end

    assert_includes ours, "PROPFIND"
    assert_equal pumas, pumas.include?("QUERY") ? ours : ours.gsub(', "QUERY"', ""), "QUERY came with Puma 8.1"
  end

  def test_flags
    { "-f" => 1000, "-f500" => 500, "--fork-worker=500" => 500, "--fork-worker" => 1000 }.each do |fork_worker, count|
      argv = ["-C", "-", "-s", "--debug", "--dir", "/srv", "--restart-cmd", "go", "--idle-timeout", "9",
              "--prune-bundler", "--extra-runtime-dependencies", "a,b", "--mold-worker=1,2", fork_worker, "app.ru"]
      settings = Oncilla::CLI::Arguments.new(argv).settings({})

      assert_equal [true, true, "/srv", "go", 9, true, [count], [1, 2], "app.ru"],
                   %i[silent debug directory restart_command idle_timeout prune_bundler fork_worker mold_worker rackup]
                     .map(&settings.method(:public_send))
      assert_match(/`extra_runtime_dependencies` is ignored/, settings.warnings.join)
    end
  end
end
