# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require "tempfile"

# `threads :auto` beside the real Active Record. RAILS_MAX_THREADS is the size of the example's pool.
class RailsThreadCeilingTest < ServerTest
  parallelize_me!

  LIMITED = "(auto, limited by Active Record's smallest pool)"

  def test_the_pool_is_the_ceiling_and_no_connection_is_opened_to_find_it
    server = serve_rails(<<~RUBY, pool: 2)
      after_booted { puts "connected: \#{ActiveRecord::Base.connection_pool.connected?}" }
    RUBY

    assert_includes server.stdout, "* Threads: 0 to 2 #{LIMITED}\n"
    assert_includes server.stdout, "* Database connections: at most 2\n"
    assert_equal "false", server.await_log(/connected: (\w+)/)[1]
    assert_ceiling 2, server
  end

  def test_development_finds_the_pool_without_loading_active_record
    server = serve_rails('after_booted { puts "loaded: " + ActiveRecord.autoload?(:Base).nil?.to_s }',
                         pool: 4, environment: "development")

    assert_includes server.stdout, "* Threads: 0 to 4 #{LIMITED}\n"
    assert_equal "false", server.await_log(/loaded: (\w+)/)[1]
  end

  def test_workers_that_load_the_app_themselves_report_their_pools
    server = serve_rails("workers 2; preload false; threads 6", pool: 4)

    assert_includes server.stdout, "* Database connections: at most 8 (4 in each worker)\n"
    server.await_log("Warning: 6 threads share a database pool of 4")

    assert_equal 1, server.stderr.lines.size
  end

  def test_a_pool_that_a_worker_hook_makes_counts
    server = serve_rails(<<~RUBY, pool: 20)
      workers 1
      preload true
      before_worker_boot do
        ActiveRecord::Base.connected_to(role: :reading) do
          ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:", pool: 2)
        end
      end
    RUBY

    assert_includes server.stdout, "* Threads: 0 to 2 #{LIMITED}\n"
    assert_includes server.stdout, "* Database connections: at most 22\n"
    assert_ceiling 2, server
  end

  private

  def serve_rails(config, pool:, environment: "production")
    Tempfile.create(["oncilla", ".rb"]) do |file|
      File.write(file, config)
      start_server(**RailsExample.oncilla(environment:, env: { "RAILS_MAX_THREADS" => pool.to_s }),
                   args: ["-C", file.path])
    end
  end

  def assert_ceiling(count, server)
    count.times { connect(server).send_request("GET", "/sleep?ms=60000") }
    server.await_log('Started GET "/sleep', count:)

    assert connect(server).send_request("GET", "/sleep?ms=0").silent_for?(0.5)
  end
end
