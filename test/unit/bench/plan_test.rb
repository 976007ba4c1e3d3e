# frozen_string_literal: true

require "test_helper"
require "oncilla/bench/plan"
require "tmpdir"

# How a plan's file becomes setups and points.
class BenchPlanTest < Minitest::Test
  def setup = @dir = Dir.mktmpdir

  def teardown = FileUtils.remove_entry(@dir)

  def test_sweeps_each_server_over_the_settings_that_it_has
    setups = plan("servers: oncilla, Puma, unicorn\nworkers: [1, 2]\nthreads: [auto, 5]").setups([])

    assert_equal ["oncilla, 1 worker, auto threads", "oncilla, 1 worker, 5 threads", "oncilla, 2 workers, auto threads",
                  "oncilla, 2 workers, 5 threads", "puma, 1 worker, 5 threads", "puma, 2 workers, 5 threads",
                  "unicorn, 1 worker", "unicorn, 2 workers"], setups.map(&:label)
    assert_equal [["workers 0", "threads :auto"], ["workers 2", "threads 5, 5", "preload_app!"],
                  ["worker_processes 2", "preload_app true"]], setups.values_at(0, 5, 7).map(&:config)
    assert_equal(%w[32 5], setups.first(2).map { |setup| setup.variables.fetch("RAILS_MAX_THREADS") })
  end

  def test_by_default_takes_the_installed_servers_and_doubles_workers_up_to_the_processors
    setups = plan("server_cpus: 0-3,6,8").setups(%w[falcon])

    assert_equal(%w[oncilla falcon].product([1, 2, 4, 6]), setups.map { [_1.server.name, _1.workers] })
  end

  def test_sweeps_a_command_only_over_the_variables_that_it_names
    setups = plan(<<~YAML).setups([])
      workers: [1, 2]
      servers: [{command: one $PORT}, {name: two, command: 'two -w ${WORKERS}'}]
    YAML

    assert_equal([["one $PORT", ["one $PORT"]], ["two, 1 worker", ["two -w 1"]], ["two, 2 workers", ["two -w 2"]]],
                 setups.map { [_1.label, _1.config] })
  end

  def test_a_request_takes_the_plans_headers_unless_it_has_its_own
    list, form = plan(<<~YAML).traffics.flat_map(&:requests)
      headers: {Cookie: "a=1", Accept: text/html}
      paths:
        - mix: ["/a,b?c=1,2", {path: /notes, body: title=x, headers: ["accept: application/json"]}]
    YAML

    assert_equal ["GET", "/a,b?c=1,2", %w[a=1 text/html]],
                 [list.verb, list.path, list.headers.values_at("Cookie", "Accept")]
    assert_equal ["POST", "title=x", %w[Content-Type Accept-Encoding User-Agent Cookie accept]],
                 [form.verb, form.body, form.headers.keys]
  end

  def test_a_mix_keeps_the_repeats_that_weight_it
    weighted = plan("concurrency: [1, 1]\npaths: [{mix: [/, /a, /, /]}]")

    assert_equal([%w[/ /a / /]], weighted.points.map { |point| point.traffic.requests.map(&:path) })
  end

  def test_reads_values_as_they_are_typed
    typed = plan("concurrency: 1,10,50\nserver_cpus: 0,2\nenv: {PIN: 0123, V: 1.10, ON: no}\nrate:")

    assert_equal [[1, 10, 50], "0,2"], [typed.points.map(&:concurrency), typed.server_cpus]
    assert_equal({ "PIN" => "0123", "V" => "1.10", "ON" => "no" }, typed.env)
  end

  def test_a_fixed_rate_gets_enough_users_unless_they_are_given
    assert_equal([[200, 50], [200, 200]], plan("rate: 50,200").points.map { [_1.concurrency, _1.rate] })
  end

  def test_a_pool_size_that_the_plan_sets_stays
    assert_equal "9", plan("env: {RAILS_MAX_THREADS: 9}").setups([]).first.variables.fetch("RAILS_MAX_THREADS")
  end

  def test_finds_the_app_from_the_plans_folder
    assert_equal File.join(@dir, "app/config.ru"), plan("rackup: app/config.ru").rackup
  end

  def test_reads_a_file_as_windows_saves_it
    text = "title: Café\r\nseconds: 2 min\r\n"

    ["\uFEFF#{text}", "\uFEFF#{text}".encode("UTF-16LE")].each do |saved|
      assert_equal(["Café", 120], plan(saved).then { [_1.title, _1.seconds] })
    end
  end

  MISTAKES = {
    "concurency: 5" => /plan.yml: concurency: no such key. Did you mean `concurrency`\?/,
    "workers: 1\nworkers: 2" => /line 2: `workers` is given twice/,
    "workers: [1, 0]" => /workers: "0" is out of range/,
    "workers: 1\n\tthreads: 2" => /plan.yml:\d: .*indented with spaces/,
    "workers: 1\n---\nworkers: 2" => /more than one document/,
    "paths: http://example.test/" => %r{paths: path: .* is not a path. Start it with /},
    "paths: [{body: x}]" => /has no `path`/,
    'headers: {Cookie: "secret\r\nX: y"}' => /\A(?!.*secret).*Cookie holds a control character/,
    "servers: pumma" => /Did you mean `puma`\?/,
    "servers: [puma, {name: puma, config: quiet}]" => /in the plan twice/,
    "servers: [{name: falcon, config: x}]" => /falcon has no config file/,
    "think: 1\nrate: 5" => /exclude each other/,
    "# nothing" => /is empty/,
    "servers: [{name: unicorn, threads: 4}]" => /unicorn has no threads/,
    "server_cpus: 3-1" => /"3-1" runs backwards/,
    "requests: 1000\nwarmup: 0" => /requests needs a warmup/,
    "- 1" => /not a set of keys/
  }.freeze

  def test_names_each_mistake
    MISTAKES.each do |text, message|
      error = assert_raises(Oncilla::ConfigError, text) { plan(text).then { [_1.setups([]), _1.points] } }

      assert_match message, error.message
    end
  end

  private

  def plan(text)
    File.binwrite(path = File.join(@dir, "plan.yml"), text)
    Oncilla::Bench::Plan.new(**Oncilla::Bench::PlanFile.read(path))
  end
end
