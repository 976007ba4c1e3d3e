# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

class ClusterBootTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  LOADING = 'puts "loaded in #{Process.pid}"' # rubocop:disable Lint/InterpolationCheck
  WARMUP = 'Process.define_singleton_method(:warmup) { puts "warmed up" }'

  def test_workers_serve_and_the_banner_waits_for_them_all
    serve

    assert_includes [worker(0), worker(1)], answering_pid
    assert_equal %w[booted booted Listening], server.stdout.scan(/booted|Listening/)
    assert_empty server.stderr
  end

  def test_web_concurrency_sets_the_number_of_workers
    serve(workers: nil, env: { "WEB_CONCURRENCY" => "3" })

    assert_equal %w[0 1 2], server.stdout.scan(/Worker (\d+) .* booted/).flatten.sort
  end

  def test_auto_counts_only_the_processors_that_the_server_may_use
    processor = procfs("self/status")[/^Cpus_allowed_list:\s*(\d+)/, 1]
    serve(workers: :auto, command: ["taskset", "-c", processor, *ServerProcess::ONCILLA],
          binds: [ServerProcess::LOOPBACK])

    assert_includes server.stdout, "* Workers: 1\n"
    assert_equal worker(0), answering_pid
  end

  def test_auto_gives_one_worker_for_a_quota_of_half_a_processor
    serve(<<~RUBY, workers: nil)
      require "concurrent/utility/processor_counter"
      Concurrent.define_singleton_method(:available_processor_count) { 0.5 }
      workers :auto
    RUBY

    assert_includes server.stdout, "* Workers: 1\n"
  end

  def test_a_preloaded_app_loads_once_and_is_warmed_up_before_the_forks
    serve("preload_app!; #{WARMUP}; before_worker_fork { puts 'forking' }", prelude: LOADING)

    assert_equal ["loaded in #{server.pid}", "warmed up", "forking", "forking"],
                 server.stdout.scan(/loaded in \d+|warmed up|forking/)
  end

  def test_without_preloading_each_worker_loads_the_app
    serve("preload_app! false; #{WARMUP}", prelude: LOADING)

    assert_equal [worker(0), worker(1)].sort, server.stdout.scan(/loaded in (\d+)/).flatten.map(&:to_i).sort
    refute_includes server.stdout, "warmed up"
  end

  def test_the_pidfile_names_the_master_until_it_stops
    serve('pidfile "server.pid"')
    server.signal("TTOU")
    await_collection(worker(1))

    assert_equal "#{server.pid}\n", File.read(server.path("server.pid"))
    stop

    refute_path_exists server.path("server.pid")
  end

  def test_a_pidfile_that_cannot_be_written_ends_the_boot
    assert_equal 1, launch('pidfile "missing/server.pid"').await_exit.exitstatus
    assert_match(%r{cannot write the pidfile .*missing/server.pid: no such file}, server.stderr)
  end

  def test_titles_tell_the_processes_apart
    serve('tag "my\nshop"')

    assert_match(/\Aoncilla [\d.]+\S* \(#{server.url}\) \[my shop\]\z/, probe.title)
    assert_equal "oncilla: cluster worker 1: #{server.pid} [my shop]", ProcessProbe.new(worker(1)).title
  end

  def test_an_app_that_cannot_boot_ends_the_server_with_its_error
    [true, false].each do |preload|
      launch("preload_app! #{preload}; after_booted { puts 'hook ran' }", prelude: "raise 'no database'")

      assert_equal 1, server.await_exit.exitstatus
      assert_match(/config.ru:1.*no database/, server.stderr)
      refute_match(/Listening|hook ran|Starting another/, server.log)
    end
  end

  def test_a_first_worker_that_never_boots_ends_the_server
    assert_equal 1, launch("worker_boot_timeout 0.2", workers: 1, prelude: "sleep").await_exit.exitstatus
    assert_includes server.stderr, "did not boot within 0.2s (worker_boot_timeout)"
  end

  def test_a_single_worker_draws_a_warning
    serve("silence_single_worker_warning false", workers: 1)
    stop

    assert_match(/\AWarning: One worker costs the memory of a master/, server.stderr)
  end
end
