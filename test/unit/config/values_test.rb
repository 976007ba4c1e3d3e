# frozen_string_literal: true

require_relative "config_helper"

class ValuesTest < Minitest::Test
  include ConfigHelper

  def test_sizes_read_as_people_type_them
    {
      4096 => 4096, "4096" => 4096, "4_096" => 4096, "010" => 10, "100 bytes" => 100, "100B" => 100, 1e6 => 1_000_000,
      "64k" => 65_536, "64KiB" => 65_536, "512Mi" => 512 << 20, "1GB" => 1 << 30, "1 gb" => 1 << 30,
      " 1\u00A0GB\n" => 1 << 30, "1.5G" => 3 << 29, ".5MB" => 1 << 19, "2TB" => 2 << 40
    }.each { |typed, bytes| assert_same bytes, read(:spool_threshold, typed), typed.inspect }
  end

  def test_durations_read_as_people_type_them
    {
      30 => 30, 0.25 => 0.25, "30s" => 30, "30 Seconds" => 30, "500ms" => 0.5, "2000ms" => 2, "1ms" => 0.001,
      "1.5m" => 90, "10 min" => 600, "1h" => 3600, "1d" => 86_400
    }.each { |typed, seconds| assert_operator seconds, :eql?, read(:write_timeout, typed), typed.inspect }
  end

  def test_what_is_not_a_quantity_is_refused_and_never_half_read
    ["", "GB", "1,5GB", "1,000", "1.2.3", "0x10", "10 MB each", "1XB", "30s", "\xFF", true, [1]].each do |typed|
      assert_match(/is not a size\. Use bytes/, refusal(flags: { spool_threshold: typed }), typed.inspect)
    end
    ["1m30s", "1:30", "5MB", "soon", Float::INFINITY, Float::NAN].each do |typed|
      assert_match(/is not a duration/, refusal(flags: { write_timeout: typed }), typed.inspect)
    end
    assert_match(/"2.5" is not a whole number/, refusal(flags: { field_limit: "2.5" }))
  end

  def test_bounds_are_stated
    assert_equal 1 << 30, read(:head_limit, "1GiB")
    assert_equal 0, read(:stream_shutdown_grace, 0)
    assert_equal 'config/oncilla.rb:1: head_limit "2GB" is out of range. Use 64 to 1GiB.', refusal('head_limit "2GB"')
    assert_match(/0 is out of range. Use 1ms to 365d/, refusal("write_timeout 0"))
    assert_match(/-1 is out of range/, refusal("spool_threshold(-1)"))
  end

  def test_every_default_reads_back_from_how_it_is_shown
    Oncilla::Config::OPTIONS.select(&:shown_default).each do |option|
      assert_equal option.default, option.type.parse(option.shown_default), option.name
    end
  end

  def test_switches
    assert_equal([true] * 5, [true, "TRUE", "on", :yes, 1].map { |typed| read(:early_hints, typed) })
    assert_equal([false] * 5, [false, nil, "Off", "no", "0"].map { |typed| read(:raise_exception_on_sigterm, typed) })
    assert load_settings("early_hints").early_hints
    assert_match(/"maybe" is neither on nor off/, refusal('hand_off "maybe"'))
  end

  def test_choices
    assert_equal(%i[poll poll poll], [:poll, " POLL", ":poll"].map { |typed| read(:poller, typed) })
    assert_match(/:kqueue is not a choice. Use one of auto, epoll, poll/, refusal("poller :kqueue"))
  end

  def test_text
    assert_equal "staging", load_settings("environment :staging").environment
    assert_equal "/srv", load_settings('require "pathname"; directory Pathname("/srv")').directory
    assert_match(/3 is not text/, refusal("environment 3"))
    assert_match(/"" is blank/, refusal('rackup ""'))
    assert_match(/NUL/, refusal('spool_dir "a\0b"'))
  end

  def test_nil_from_an_unset_variable_leaves_a_setting_alone
    settings = load_settings("environment nil; persistent_timeout nil", env: { "RAILS_ENV" => "test" })

    assert_equal ["test", 95], [settings.environment, settings.persistent_timeout]
  end

  def test_threads
    { "2, 8" => [2, 8], '"2", "8"' => [2, 8], "3" => [3, 3], '"0:16"' => [0, 16] }.each do |typed, bounds|
      assert_equal(bounds, load_settings("threads #{typed}").then { [_1.min_threads, _1.max_threads] })
    end
    ["0", "nil", "nil, 5", '"1:"', '"1:2:3"', '""', "1, 2, 3", ":many"].each do |typed|
      assert_match(%r{\Aconfig/oncilla.rb:1: threads }, refusal("threads #{typed}"))
    end
  end

  def test_more_threads_at_least_than_at_most_names_both_sources
    assert_equal "config/oncilla.rb:2: minimum threads (8) exceeds maximum (4). Use `threads 4, 8`, or -t 4:8.",
                 refusal("\nthreads 8, 4")
    assert_match(/\AMIN_THREADS: .* maximum \(5, from Puma's default\)/,
                 refusal(tree: { "config/puma.rb" => "" }, env: { "MIN_THREADS" => "8" }))
  end

  private

  def read(name, value) = load_settings(flags: { name => value }).public_send(name)
end
