# frozen_string_literal: true

require "test_helper"
require "integration/schedule/postgresql"
require_relative "../plugins/plugin_helpers"

# GoodJob reads the call stack to tell whether it is in a web server, and runs jobs or not accordingly.
class GoodJobTest < ServerTest
  include PluginHelpers

  parallelize_me!

  BUNDLE = AppBundle.new("good_job" => "4.23.1", "pg" => "1.7.0", "railties" => "8.1.4.1")

  # Nothing here loads Active Job, so GoodJob first looks from a request or a hook. It must not find config.ru then.
  APP = <<~'RUBY'
    require "rails"
    require "active_record/railtie"
    require "active_job/railtie"
    require "action_controller/railtie"
    require "good_job"

    class Shop < Rails::Application
      config.root = Dir.pwd
      config.eager_load = config.enable_reloading = false
      config.secret_key_base = "test"
      config.active_job.queue_adapter = :good_job
      config.good_job.execution_mode = File.read("mode").to_sym
    end
    Shop.initialize!

    ENDPOINT = lambda do |_env|
      Rails.application.executor.wrap { EchoJob.perform_later }
      [200, {}, ["#{GoodJob::Scheduler.instances.count(&:running?)} running"]]
    end
  RUBY

  MIGRATION = <<~RUBY
    require "active_record"
    require "erb"

    ActiveRecord::Base.establish_connection(ARGV.first)
    folder = Gem.loaded_specs.fetch("good_job").full_gem_path
    template = File.read(Dir[File.join(folder, "lib/**/install/migrations/*.erb")].first)
    eval(ERB.new(template).result_with_hash(migration_version: "[8.1]"))
    CreateGoodJobs.migrate(:up)
  RUBY

  JOB = 'class EchoJob < ActiveJob::Base; def perform = $stdout.syswrite("the job ran\n"); end'
  RESTARTING = "workers 1\npreload_app! true\nbefore_worker_boot { GoodJob.restart }"

  def after_teardown
    super
  ensure
    @database&.stop
  end

  MODES.each do |mode, config|
    define_method(:"test_async_mode_runs_jobs_without_eager_loading_in_#{mode}_mode") do
      serve_shop(config, :async)

      assert_equal "1 running", connect.get("/").body
      server.await_log("the job ran", timeout: 60)
    end
  end

  def test_a_restart_from_a_worker_hook_starts_no_scheduler_in_external_mode
    serve_shop(RESTARTING, :external)

    assert_equal "0 running", connect.get("/").body
  end

  def test_a_restart_from_a_worker_hook_starts_a_scheduler_in_async_mode
    serve_shop(RESTARTING, :async)

    assert_equal "1 running", connect.get("/").body
  end

  private

  def serve_shop(config, mode)
    @database = PostgreSQL.new
    BUNDLE.run(*AppBundle::RUBY, "-e", MIGRATION, @database.url)
    serve(config, bundle: BUNDLE, rackup: "require './shop'\nrun ENDPOINT",
                  files: { "shop.rb" => APP, "mode" => mode.to_s, "app/jobs/echo_job.rb" => JOB,
                           "config/database.yml" => "development: { url: '#{@database.url}', pool: 20 }" })
  end
end
