# frozen_string_literal: true

require_relative "config_helper"

class LayeringTest < Minitest::Test
  include ConfigHelper

  def test_defaults
    settings = load_settings

    assert_equal [0, 5, "development", 32 << 10, 4 << 30, 95, :auto, Dir.tmpdir, nil, []],
                 %i[min_threads max_threads environment target_limit http_content_length_limit persistent_timeout
                    poller spool_dir app files].map(&settings.method(:public_send))
    assert_equal [9292], settings.binds.map(&:port)
    assert settings.default?(:min_threads)
  end

  def test_each_source_beats_all_weaker_ones
    sources = {
      "--max_threads" => { flags: { max_threads: 11 } },
      "ONCILLA_MAX_THREADS" => { env: { "ONCILLA_MAX_THREADS" => "12" } },
      "config/oncilla.rb:1" => { tree: { "config/oncilla.rb" => "threads 0, 13" } },
      "config/puma.rb:2" => { tree: { "config/puma.rb" => "\nthreads 0, 14" } },
      "PUMA_MAX_THREADS" => { env: { "PUMA_MAX_THREADS" => "15" } },
      "MAX_THREADS" => { env: { "MAX_THREADS" => "16" } },
      "a caller" => { defaults: Oncilla::Config::Layer.new.set(:max_threads, 17, source: "a caller") }
    }

    sources.each_key.with_index do |source, index|
      settings = load_settings(**{}.merge(*sources.values.drop(index)) { |_, first, second| first.merge(second) })

      assert_equal [11 + index, source], [settings.max_threads, settings.source(:max_threads)]
      refute settings.default?(:max_threads)
    end
  end

  def test_the_strongest_source_with_binds_replaces_the_rest
    settings = load_settings('bind "unix://file"', env: { "ONCILLA_BIND" => "unix://a, unix://b" })

    assert_equal %w[unix://a unix://b], settings.binds.map(&:to_s)
  end

  def test_hooks_add_up_from_the_weakest_source
    settings = load_settings("after_booted { 3 }", tree: { "config/puma.rb" => "on_booted { 1 }; after_booted { 2 }" })

    assert_equal [1, 2, 3], settings.after_booted.map(&:call)
    assert_empty settings.after_stopped
  end

  def test_the_first_rackup_wins
    assert_equal "a.ru", load_settings('rackup "a.ru"; rackup "b.ru"').rackup
  end

  def test_the_environment_picks_pumas_file
    tree = { "config/puma.rb" => "", "config/puma/staging.rb" => "" }
    env = { "APP_ENV" => "staging", "RACK_ENV" => "other" }

    assert_equal %w[config/puma.rb], load_settings(tree:).files
    assert_equal %w[config/puma/staging.rb], load_settings(tree:, env:).files
    assert_equal %w[config/oncilla.rb config/puma/staging.rb], load_settings('environment "staging"', tree:).files
  end

  def test_named_files
    tree = { "config/oncilla.rb" => "", "config/puma.rb" => "", "deploy/puma.rb" => "", "other.rb" => "" }

    assert_equal %w[config/oncilla.rb deploy/puma.rb], load_settings(tree:, files: %w[deploy/puma.rb]).files
    assert_equal %w[other.rb], load_settings(tree:, files: %w[other.rb]).files
    assert_empty load_settings(tree:, files: []).files
  end

  def test_variables_as_env_files_leave_them
    env = { "ONCILLA_HEAD_LIMIT" => "\"1MB\"\r", "ONCILLA_ENVIRONMENT" => " ", "WEB_CONCURRENCY" => "" }
    settings = load_settings(env:)

    assert_equal [1 << 20, "development", 0], [settings.head_limit, settings.environment, settings.workers]
  end

  def test_a_wrong_variable_is_named
    assert_match(/\AONCILLA_WRITE_TIMEOUT "soon" is not a/, refusal(env: { "ONCILLA_WRITE_TIMEOUT" => "soon" }))
  end

  def test_a_misspelt_variable_warns
    assert_equal ["ONCILLA_THREDS is not a setting. Did you mean ONCILLA_THREADS?"],
                 load_settings(env: { "ONCILLA_THREDS" => "3", "ONCILLA_API_KEY" => "x" }).warnings
  end

  def test_the_variables_of_a_kubernetes_service_are_not_settings
    settings = load_settings(env: { "ONCILLA_PORT" => "tcp://10.0.0.1:80", "ONCILLA_PORT_80_TCP" => "tcp://10.0.0.1:80",
                                    "ONCILLA_SERVICE_PORT" => "80" })

    assert settings.default?(:binds)
    assert_empty settings.warnings
  end

  def test_settings_are_deeply_frozen
    settings = load_settings('bind "unix://a"; port 1; environment "x".dup; max_fast_inline 1')

    assert Ractor.shareable?(settings)
  end

  def test_the_users_objects_are_not_frozen
    refute_predicate load_settings("app Struct.new(:call).new").app, :frozen?
  end
end
