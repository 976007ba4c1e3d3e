# frozen_string_literal: true

require_relative "config_helper"

# What `threads :auto` comes to, on each Ruby and beside each kind of database pool.
class ThreadCeilingTest < Minitest::Test
  include ConfigHelper

  PUMA_FILE = { "config/puma.rb" => "port 3000" }.freeze

  def test_auto_as_people_write_it
    { ":auto" => 0, '"auto"' => 0, '" AUTO "' => 0, '":auto"' => 0, ":auto, :auto" => 0, "2, :auto" => 2,
      '"2:auto"' => 2, '"2, :auto"' => 2, '"2::auto"' => 2 }.each do |typed, minimum|
      assert_equal [minimum, :auto], bounds("threads #{typed}"), typed
    end
    assert_equal [0, :auto], bounds("threads 3", flags: { threads: "auto" })
    assert_equal [0, :auto], bounds("threads 3", env: { "ONCILLA_THREADS" => "auto" })
    assert_equal [3, :auto], bounds("threads 3", env: { "ONCILLA_MAX_THREADS" => "Auto\r" })
  end

  def test_auto_is_no_minimum_and_a_near_miss_names_it
    assert_match(/threads :auto is not a whole number/, refusal("threads :auto, 5"))
    assert_match(/threads :atuo is not a whole number.* Or give `auto`/, refusal("threads :atuo"))
    assert_match(/is not one count or two/, refusal("threads nil, :auto"))
  end

  def test_auto_allows_32_or_the_smallest_pool_less_one_for_a_health_check
    { [] => 32, [nil] => 32, [100] => 32, [20, nil, 7] => 6, [6] => 5, [5] => 5, [0] => 1 }.each do |pools, count|
      assert_equal count, ceiling(pools:).settings.max_threads, pools.inspect
    end
    assert_equal "auto", ceiling(pools: [33]).origin
    assert_equal "auto, limited by Active Record's smallest pool", ceiling(pools: [31]).origin
  end

  def test_a_plain_pool_has_five_threads_unless_given_a_number
    assert_equal [5, 5, 3, 9], [ceiling(ruby: "3.1.2"), ceiling("threads :auto; gvl_admission false"),
                                ceiling(ruby: "3.1.2", pools: [3]), ceiling("threads 9", ruby: "3.1.2")].map(&:count)
  end

  def test_pumas_five_holds_beside_its_file_until_something_sets_threads
    kept = ceiling(nil, tree: PUMA_FILE)

    assert_equal [5, "Puma's default; ONCILLA_THREADS=auto allows up to 32"], [kept.count, kept.origin]
    assert_equal "Puma's default", ceiling(tree: PUMA_FILE, ruby: "3.1.2").origin
    assert_equal 5, ceiling(tree: { "etc/puma.rb" => "" }, files: ["etc/puma.rb"]).count
    assert_equal 5, ceiling(nil).count
    assert_equal 32, ceiling(tree: PUMA_FILE, env: { "ONCILLA_THREADS" => "auto" }).count
    assert_equal 8, ceiling(tree: PUMA_FILE, env: { "PUMA_MAX_THREADS" => "8" }).count
  end

  def test_a_minimum_raises_an_automatic_ceiling
    raised = ceiling("threads 8, :auto", pools: [5])

    assert_equal [8, "auto, raised to the minimum from config/oncilla.rb:1"], [raised.count, raised.origin]
    assert_match(/\A8 threads share a database pool of 5/, raised.warning)
  end

  def test_only_a_ceiling_above_the_pool_gets_a_warning
    assert_match(/\A6 threads share a database pool of 5, /, ceiling("threads 6", pools: [10, 5]).warning)
    assert_nil ceiling("threads 5", pools: [5]).warning
    assert_nil ceiling("threads 50", pools: [nil]).warning
  end

  def test_scheduling_says_what_is_in_force_and_why
    {
      [nil, "3.1.2"] => "plain thread pool (gvl_admission needs Ruby 3.2)",
      [nil, "3.2.0"] => "GVL admission only (step_aside needs Ruby 3.3)",
      [nil, "3.3.0"] => "GVL admission, long requests step aside",
      ["step_aside false", "4.0.0"] => "GVL admission only (step_aside is off, from config/oncilla.rb:1)",
      ["gvl_admission false", "4.0.0"] => "plain thread pool (gvl_admission is off, from config/oncilla.rb:1)"
    }.each do |(text, ruby_version), words|
      assert_equal words, Oncilla::Config::Scheduling.new(load_settings(text), ruby_version:).to_s
    end
  end

  private

  def bounds(...) = load_settings(...).then { [_1.min_threads, _1.max_threads] }

  def ceiling(text = "", pools: [], ruby: "3.4.0", **sources)
    settings = load_settings(text, **sources)
    scheduling = Oncilla::Config::Scheduling.new(settings, ruby_version: ruby)
    Oncilla::Config::ThreadCeiling.new(settings, pools:, scheduling:)
  end
end
