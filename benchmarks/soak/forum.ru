# frozen_string_literal: true

# The forum in FORUM, with the Rails example's uploads, streams and channel beside its own pages.

require "#{ENV.fetch("FORUM")}/config/application"
require "action_cable/engine"

example = File.expand_path("../../examples/rails", __dir__)

Rails.application.configure do
  config.eager_load_paths += Dir["#{example}/app/{channels,controllers,models}"]
  config.assume_ssl = config.force_ssl = false
  config.log_level = :warn

  routes.prepend do
    resources :receipts, only: %i[index create]
    resources :uploads, only: :create
    get "ticks" => "ticks#index"
    get "sleep" => "workloads#wait"
    get "report" => "workloads#report"
  end
end
Rails.application.initialize!
ActionCable.server.config.cable = { "adapter" => "async" }

File.open("#{example}/db/schema.rb") do |schema|
  schema.flock(File::LOCK_EX) # Workers boot side by side.
  ActiveRecord::Migration.suppress_messages { load schema.path } unless Receipt.table_exists?
end

run Rails.application
