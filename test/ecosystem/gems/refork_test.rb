# frozen_string_literal: true

require "test_helper"
require "integration/schedule/postgresql"
require "integration/warm/warm_helpers"
require "support/web_socket"
require_relative "../plugins/plugin_helpers"

# Templates of a Rails app that has used PostgreSQL, Redis, Solid Queue, Action Cable and ruby-vips.
class ReforkGemsTest < ServerTest
  include WarmHelpers
  include PluginHelpers

  parallelize_me!

  BUNDLE = AppBundle.new("actioncable" => { require: false }, "pg" => nil, "redis" => "~> 5.0", "sequel" => nil,
                         "solid_queue" => nil, "ruby-vips" => { require: false })
  APP = File.read(File.join(__dir__, "refork_app.ru"))

  def after_teardown
    super
  ensure
    @database&.stop
  end

  def test_no_two_workers_share_a_connection_and_everything_works_in_each_generation
    serve_shop("plugin :solid_queue")
    seen = (0..2).flat_map do |generation|
      refork(generation) if generation.positive?
      exercise("generation#{generation}")

      connections.tap { assert_no_shared_sockets }
    end

    refute_match(/#{REFUSED}|Error/o, server.log)
    assert_equal 6, seen.map(&:first).uniq.size
    (1..3).each do |column|
      ids = seen.uniq { |row| row.values_at(0, column) }.map { |row| row.fetch(column) }

      assert_equal ids.uniq, ids
    end
  end

  def test_a_warm_up_that_has_used_them_gives_a_template
    serve_shop("warm_up '/connections', '/broadcast?warm', rounds: 2")

    assert_match READY, server.log
    connections

    assert_no_shared_sockets
  end

  def test_a_worker_that_has_run_libvips_is_refused_and_images_go_on_working
    serve_shop("workers 1")

    assert_equal "500", get("/thumbnail").body
    expecting(REFUSED) { server.signal("URG") }

    assert_match(/thread ".+", started by a C library/, server.log)
    assert_equal "500", get("/thumbnail").body
  end

  private

  def serve_shop(config)
    @database = PostgreSQL.new
    redis = spawn_server(command: %w[redis-server --port 0 --unixsocket redis.sock --save] << "")
    redis.await_log(/ready to accept connections/i)
    serve("workers 2\nfork_worker 0\ntemplate_timeout 8\n#{config}",
          rackup: APP, bundle: BUNDLE, files: { "redis_url" => "unix://#{redis.path("redis.sock")}",
                                                "config/database.yml" => "development: { url: '#{@database.url}' }" })
  end

  def settings = { workers: 2 }

  # A job runs, and a WebSocket gets a broadcast and a heartbeat.
  def exercise(word)
    get("/job?#{word}")
    server.await_log("job #{word} ran", timeout: 60)
    sockets = Array.new(4) { WebSocket.new(connect, "/cable").subscribe("NewsChannel") }
    get("/broadcast?#{word}")

    sockets.each { |socket| assert(%W[#{word} ping].all? { |text| socket.await(text) }) }
    sockets.each(&:close)
  end

  # Rows of a worker's pid and the ids that PostgreSQL, PostgreSQL through Sequel, and Redis give its connections.
  def connections
    rows = []
    server.await("both workers to answer", timeout: 60) do
      rows |= Array.new(8) { connect.send_request("GET", "/connections") }.map { _1.read_response.body.split }
      rows.uniq(&:first).size == 2
    end
    rows
  end

  # The master's own, such as the listener, are meant to be shared.
  def assert_no_shared_sockets
    sockets = ->(pid) { ProcessProbe.new(pid).descriptors.grep(/\Asocket:/).uniq }
    newest = server.log.scan(READY).flatten.last(1).map(&:to_i)
    own = (workers + newest).flat_map { |pid| sockets.call(pid) - sockets.call(server.pid) }

    assert_operator own.size, :>, 6
    assert_equal own.uniq, own
  end
end
