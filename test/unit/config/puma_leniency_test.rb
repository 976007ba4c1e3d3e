# frozen_string_literal: true

require_relative "config_helper"
require "oncilla/cli/arguments"
require "open3"

# Odd lines that Puma boots with.
class PumaLeniencyTest < Minitest::Test
  include ConfigHelper

  SILENT = {
    "pidfile 'a'; @options[:pidfile] = false" => { pidfile: nil },
    "workers 2; @options[:workers] = nil" => { workers: 0 },
    "fork_worker; @options[:fork_worker] = false" => { fork_worker: nil },
    "before_fork {}; @options[:before_fork] = false" => { before_fork: [] },
    "@options[:raise_exception_on_sigterm] = nil" => { raise_exception_on_sigterm: false },
    "@options[:top_dir] = false" => { top_dir: false },
    "pidfile false; state_path false; state_permission false" => { pidfile: nil, state: nil },
    "rack_url_scheme false; custom_logger false; restart_command ''" => { restart_command: nil },
    "daemonize true if respond_to?(:daemonize); workers 2" => { workers: 2 },
    "environment ENV.fetch 'NO_SUCH', 'a' do 'b' end" => { environment: "a" },
    "tag 42" => { tag: "42" },
    "persistent_timeout(-1); worker_shutdown_timeout(-1)" => { persistent_timeout: 0.001, worker_shutdown_timeout: 0 },
    "http_content_length_limit Float::INFINITY" => { http_content_length_limit: 1 << 50 },
    "max_keep_alive 10**12; idle_timeout 10**12" => { max_keep_alive: 1 << 30, idle_timeout: 365 * 86_400 },
    "_load_from nil; workers 2" => { workers: 2 }
  }.freeze

  WARNED = {
    "first_data_timeout 0" => [{ first_data_timeout: 30 }, "`first_data_timeout 0` is ignored"],
    "worker_boot_timeout(-1)" => [{ worker_boot_timeout: 60 }, "`worker_boot_timeout -1` is ignored"],
    "early_hints 'maybe'" => [{ early_hints: true }, '"maybe" counts as on'],
    "stdout_redirect 'a', 'b', :append" => [{ redirect_append: true }, ":append counts as on"],
    "custom_logger Object.new" => [{ custom_logger: nil }, "no `write` method"],
    "activate_control_app 'auto', token: 'a'" => [{ control_url: :auto, control_token: nil }, "`token` is ignored"]
  }.freeze

  BINDS = {
    "bind 'tcp://127.0.0.1'" => [{ port: 0 }, "has no port"],
    "bind 'tcp://[::1]:?backlog=5'" => [{ port: 0, backlog: 5 }, "has no port"],
    "bind 'tcp://a:1?umask=0111&backlog=5'" => [{ backlog: 5 }, "`umask` is ignored"],
    "bind 'tcp://a:1?backlog='" => [{ backlog: nil }, "`backlog` is ignored"],
    "bind 'tcp://a:1/shop'" => [{ port: 1 }, nil],
    "bind 'tcp://a:1?low_latency=please'" => [{ low_latency: true }, "counts as on"],
    "bind 'unix://a?reuse_port=true'" => [{ path: "a" }, "`reuse_port` is ignored"],
    "bind 'unix://a?mode=660'" => [{ mode: 0o660 }, nil],
    "bind 'unix://a?umask=111'" => [{ mode: 0o620 }, "decimal, as in Puma, and so means 0157"],
    "ssl_bind 'a', 1, cert: 'c', key: 'k', http2: true" => [{ port: 1 }, "`http2` is ignored"],
    "ssl_bind 'a', nil, cert: 'c', key: 'k'" => [{ port: 0 }, "has no port"],
    "bind 'ssl://a:1?cert=c&key=k&verify=none'" => [{ port: 1 }, "`verify` is ignored"]
  }.freeze

  UNSAFE = ["bind 'ssl://a:1?cert=c&key=k&ca=a&verfy_mode=peer'", "ssl_bind 'a', 1, cert: 'c', ssl_verify: true",
            "bind 'tcp://a:1?verify_mode=force_peer'", "bind 'unix://a?umsk=0077'", "bind 'unix://a?mod=0600'",
            "activate_control_app 'auto', dataonly: true", "gvl_admission 'of'"].freeze

  def test_lines_that_need_no_warning
    SILENT.each { |text, expected| assert_read(text, expected, nil, &:itself) }
  end

  def test_lines_that_get_a_warning
    WARNED.each { |text, (expected, warning)| assert_read(text, expected, warning, &:itself) }
  end

  def test_binds
    BINDS.each { |text, (expected, warning)| assert_read(text, expected, warning) { _1.binds.fetch(0) } }
  end

  def test_a_bind_from_a_flag
    settings = Oncilla::CLI::Arguments.new(%w[-C - -b tcp://a:1?zzz=1]).settings({})

    assert_equal ["tcp://a:1"], settings.binds.map(&:to_s)
    assert_match(/\A--bind: `zzz` is ignored/, settings.warnings.first)
  end

  def test_a_mistake_that_would_drop_a_safeguard_still_stops_the_boot
    UNSAFE.each { |text| assert_match(/is not a parameter|has no keyword|neither on nor off/, refusal(text), text) }
  end

  def test_libraries_that_puma_loads_need_no_require
    output = load_apart(<<~RUBY)
      print [Tempfile, StringIO, Open3, IPAddr, Date, SimpleDelegator].size, Time.parse("2020-01-02").day
    RUBY

    assert_equal "62", output
  end

  def test_a_plugin_that_is_required_or_defined_already
    tree = { "own/puma/plugin/own.rb" => "Puma::Plugin.create { def config(dsl) = dsl.tag('own') }" }
    config = <<~RUBY
      require "./own/puma/plugin/own"
      require "puma/plugin/tmp_restart"
      Puma::Plugins.register("inline", Class.new(Puma::Plugin) { def config(dsl) = dsl.workers(3) })
      %i[own inline tmp_restart].each { plugin _1 }
      print get(:tag), get(:workers), Oncilla::Compat.active?
    RUBY

    assert_equal "own3false", load_apart(config, tree:)
    assert_equal "own3true", load_apart(config, tree:, prelude: "require 'oncilla/compat'; " \
                                                                "$:.unshift(Oncilla::Compat::DIRECTORY)")
  end

  private

  def assert_read(text, expected, warning)
    settings = load_settings(tree: { "config/puma.rb" => text })
    subject = yield settings

    assert_equal expected, expected.to_h { |name, _| [name, subject.public_send(name)] }, text
    assert_match(warning ? %r{\Aconfig/puma.rb:1: .*#{Regexp.escape(warning)}.*\z} : /\A\z/,
                 settings.warnings.join("\n"), text)
  end

  # In a process that has loaded nothing else.
  def load_apart(config, tree: {}, prelude: "")
    in_tree(tree.merge("config/puma.rb" => config)) do
      Open3.capture2e(RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"),
                      "-e", "#{prelude}; require 'oncilla'; Oncilla::Config.load").first
    end
  end
end
