# frozen_string_literal: true

require "test_helper"
require_relative "../../support/metrics_reading"
require_relative "../../support/pki"
require_relative "warm_helpers"

class ReforkTest < ServerTest
  include WarmHelpers
  include MetricsReading

  parallelize_me!

  def test_each_generation_forks_from_a_retired_worker_with_no_failure_or_loss_of_capacity
    serve("refork_after 20, 40", metrics: ServerProcess::LOOPBACK, access_log: "access.log", gvl_log: "gvl")
    first = workers
    sent = under_load { await_refork(2) }

    assert_includes first, lineage.origin
    assert_equal server.pid, lineage.parent
    await_collection(template(1))

    assert_metrics 'requests_total{status="2xx"}' => sent + 2
    assert_stops
    assert_equal sent + 2, File.readlines(server.path("access.log")).size
    refute_match(/Warning|Error/, server.log)
  end

  def test_replacements_and_new_workers_fork_from_the_template
    serve("refork_after 1_000_000", workers: 1, memory_limit: "600MiB", request_timeout: 5, request_timeout_grace: 0,
                                    replacement_pause: 0.1)
    get("/touch")
    refork(size: 1)
    [-> { Process.kill("KILL", answering_pid) }, -> { get("/grow?mebibytes=600") }, -> { get("/hang") },
     -> { server.signal("TTIN") }].each do |cause|
      expecting(/booted in/, &cause)
      newest = server.log.scan(/\(pid (\d+)\) booted/).flatten.last.to_i

      assert_equal template, ask_until(newest).origin
    end
  end

  def test_pumas_settings_and_hooks
    hooks = %w[before_worker_shutdown before_refork after_mold_promotion after_refork before_worker_boot
               before_mold_shutdown].map { |name| %(#{name} { |index| puts "hook \#{Process.pid} #{name}\#{index}" }) }
    serve(["mold_worker 3", *hooks].join("\n"), workers: 1)
    3.times { get("/touch") }
    worker, = await_refork(size: 1)

    assert_stops
    assert_equal %w[before_worker_boot0 before_worker_shutdown0 before_refork after_mold_promotion0
                    before_mold_shutdown0], hooks_of(template)
    assert_equal %w[after_refork before_worker_boot0 before_worker_shutdown0], hooks_of(worker)
  end

  def test_fork_worker_0_reforks_only_on_request
    serve("fork_worker 0\npidfile 'pid'\npreload_app! false")
    5.times { get("/touch") }

    refute_includes server.log, "template"
    refork

    assert_equal "#{server.pid}\n", File.read(server.path("pid"))
  end

  def test_every_kind_of_listener_reaches_the_new_workers_and_the_template_holds_none
    binds = [ServerProcess::LOOPBACK, "#{ServerProcess::LOOPBACK}?reuse_port=true", "unix://app.sock",
             "ssl://127.0.0.1:0?cert=cert.pem&key=key.pem"]
    serve("fork_worker 0", binds:, files: Pki.files)
    refork
    expecting("booted in") { server.signal("TTIN") }
    secure, plain = server.urls.partition { |url| url.start_with?("https") }

    plain.each { |url| 10.times { assert_includes workers, lineage(url).pid } }

    assert_equal "hello", Curl.run("--insecure", *secure).first
    assert_empty listening_sockets & ProcessProbe.new(template).descriptors
  end

  def test_a_running_request_finishes_before_its_worker_is_the_template
    serve("fork_worker 0", workers: 1)
    held = hold_request
    expecting("booted in") { server.signal("URG") }

    refute_match READY, server.log
    gate.open

    assert_answer 200, "done", held.read_response
    await_refork(size: 1)
  end

  def test_logs_that_are_reopened_reach_later_workers
    serve("fork_worker 0", access_log: "access.log", workers: 1)
    worker, = refork(size: 1)
    File.rename(server.path("access.log"), server.path("old.log"))
    expecting(/pid #{worker}\) reopened/) { server.signal("HUP") }
    expecting("booted in") { Process.kill("KILL", worker) }
    get("/pid")

    server.await("the line") { File.read(server.path("access.log")).include?("/pid") }

    assert_empty ProcessProbe.new(template).descriptors.grep(/old\.log/)
  end

  def test_generations_leak_no_descriptor
    serve("fork_worker 0", workers: 1, access_log: "access.log")
    counts = (1..3).map do |generation|
      get("/leave_env")
      refork(generation, size: 1)
      server.await("the last template to end") { children.size == 2 }
      [server.pid, template(generation)].map { |pid| ProcessProbe.new(pid).descriptors.size }
    end

    assert_equal 1, counts.uniq.size, counts
  end

  private

  # A request that is held makes the next go to another worker.
  def ask_until(pid)
    held = hold_request
    server.await("worker #{pid} to answer") { lineage.then { |found| found if found.pid == pid } }
  ensure
    gate.open
    held&.read_response
  end

  def hooks_of(pid) = server.log.scan(/^hook #{pid} (\w+)/).flatten

  def listening_sockets
    tcp = procfs("net/tcp").lines.map(&:split).select { |row| row[3] == "0A" }.map { |row| row[9] }
    unix = procfs("net/unix").lines.map(&:split).select { |row| row[3] == "00010000" }.map { |row| row[6] }
    (tcp + unix).map { |inode| "socket:[#{inode}]" }
  end

  # Returns how many requests were sent, on kept and on new connections.
  def under_load
    done = false
    clients = [connect, nil].map do |kept|
      Thread.new do
        (1..).each do |count|
          assert_answer 200, "touched", kept ? kept.get("/touch") : get("/touch")
          assert_operator metrics.fetch("workers"), :>=, 2
          done ? (break count) : sleep(0.01)
        end
      end
    end
    yield
    done = true
    clients.sum(&:value)
  ensure
    clients&.each(&:kill)
  end
end
