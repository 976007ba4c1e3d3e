# frozen_string_literal: true

require "rails"
require "active_record/railtie"
require "active_job/railtie"
require "action_controller/railtie"
require "action_cable/engine"
require "redis"
require "sequel"
require "solid_queue"
require "vips"

class Shop < Rails::Application
  config.root = Dir.pwd
  config.eager_load = config.enable_reloading = false
  config.secret_key_base = "test"
  config.active_job.queue_adapter = :solid_queue
  config.action_cable.disable_request_forgery_protection = true
  config.action_cable.cable = { "adapter" => "redis", "url" => File.read("redis_url") }
end
Shop.initialize!

ActiveRecord::Migration.verbose = false
load SolidQueue::Engine.root.join("lib/generators/solid_queue/install/templates/db/queue_schema.rb").to_s

REDIS = Redis.new(url: File.read("redis_url"))
# Unlike the others, Sequel does not notice a fork.
SEQUEL = Sequel.connect(YAML.load_file("config/database.yml").dig("development", "url"), test: false)

class EchoJob < ActiveJob::Base
  def perform(word) = $stdout.syswrite("job #{word} ran\n")
end

class NewsChannel < ActionCable::Channel::Base
  def subscribed = stream_from("news")
end

BACKEND = "SELECT pg_backend_pid(), pg_sleep(0.05)"
ACTIONS = {
  "/up" => ->(_) { ActiveRecord::Base.with_connection { _1.select_value("SELECT 1") } },
  "/job" => ->(word) { EchoJob.perform_later(word).job_id },
  "/broadcast" => ->(word) { ActionCable.server.broadcast("news", word) },
  "/thumbnail" => ->(_) { Vips::Image.black(2000, 2000).resize(0.25).tap(&:avg).width },
  "/connections" => lambda do |_|
    [Process.pid, ActiveRecord::Base.with_connection { _1.select_value(BACKEND) }, SEQUEL[BACKEND].single_value,
     REDIS.client(:id)].join(" ")
  end
}.freeze

run(lambda do |env|
  next ActionCable.server.call(env) if env["PATH_INFO"] == "/cable"

  [200, {}, [Rails.application.executor.wrap { ACTIONS.fetch(env["PATH_INFO"]).call(env["QUERY_STRING"]).to_s }]]
end)
