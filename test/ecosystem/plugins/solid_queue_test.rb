# frozen_string_literal: true

require "test_helper"
require_relative "plugin_helpers"

# Solid Queue's own plugin, in a one-file Rails application.
class SolidQueueTest < ServerTest
  include PluginHelpers

  parallelize_me!

  BUNDLE = AppBundle.new("solid_queue" => nil, "sqlite3" => nil)

  APP = <<~'RUBY'
    require "rails"
    require "active_record/railtie"
    require "active_job/railtie"
    require "action_controller/railtie"
    require "solid_queue"

    class Shop < Rails::Application
      config.root = Dir.pwd
      config.eager_load = config.enable_reloading = false
      config.secret_key_base = "test"
      config.active_job.queue_adapter = :solid_queue
      config.solid_queue.supervisor_pidfile = "supervisor.pid"
    end
    Shop.initialize!

    unless ActiveRecord::Base.with_connection { |connection| connection.table_exists?(:solid_queue_jobs) }
      ActiveRecord::Migration.verbose = false
      load SolidQueue::Engine.root.join("lib/generators/solid_queue/install/templates/db/queue_schema.rb").to_s
    end

    class EchoJob < ActiveJob::Base
      def perform(word) = puts("job #{word} ran under #{Process.ppid}")
    end

    run ->(env) { [200, {}, [Rails.application.executor.wrap { EchoJob.perform_later(env["QUERY_STRING"]).job_id }]] }
  RUBY

  FILES = {
    "config/database.yml" => "development: { adapter: sqlite3, database: shop.db, timeout: 5000, pool: 8 }"
  }.freeze

  MODES.each do |mode, config|
    define_method(:"test_jobs_run_before_and_after_a_restart_in_#{mode}_mode") do
      serve("#{config}\nplugin :solid_queue", bundle: BUNDLE, rackup: APP, files: FILES)
      first = supervisor_of_job("one")
      server.signal("USR2")
      server.await_log(/^Restarted$/, timeout: 60)

      assert ended?(first)
      second = supervisor_of_job("two")

      assert_stops

      assert ended?(second)
      refute_match(/gone away|Error/, server.log)
    end
  end

  def test_jobs_run_in_threads_of_the_server
    serve("plugin :solid_queue\nsolid_queue_mode :async", bundle: BUNDLE, rackup: APP, files: FILES)

    assert_equal Process.pid, supervisor_of_job("one")
    assert_stops
  end

  private

  def supervisor_of_job(word)
    assert_equal 200, connect.get("/?#{word}").status
    Integer(server.await_log(/job #{word} ran under (\d+)/, timeout: 60)[1])
  end
end
