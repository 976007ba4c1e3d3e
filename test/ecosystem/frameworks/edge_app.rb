# frozen_string_literal: true

require "rails"
%w[active_record/railtie active_job/railtie action_controller/railtie action_view/railtie active_storage/engine
   propshaft].each { require _1 }

# The Rails example's script and stylesheet through Propshaft, and a video in Active Storage, as in production.
class Cinema < Rails::Application
  config.load_defaults 8.0
  config.root = Dir.pwd
  config.eager_load = false
  config.secret_key_base = "test"
  config.logger = Logger.new($stdout)
  config.log_level = :warn
  config.assets.paths << File.expand_path("../../../examples/rails/public", __dir__)
  config.public_file_server.headers = { "cache-control" => "public, max-age=31536000" }
  config.action_dispatch.x_sendfile_header = "X-Sendfile" # Left over from a proxy.
  config.active_job.queue_adapter = :test
  config.active_storage.service_configurations = { disk: { service: "Disk", root: "storage" } }
  config.active_storage.service = :disk
  config.active_storage.variant_processor = :disabled
  config.active_storage.content_types_allowed_inline += ["video/webm"]

  routes.append do
    root "films#index"
    post "films" => "films#create"
  end
end
Cinema.initialize!
Cinema.assets.processor.process
ActiveRecord::Migration.verbose = false
load Dir[ActiveStorage::Engine.root.join("db/migrate/*create_active_storage_tables.rb")].first
CreateActiveStorageTables.migrate(:up)

class FilmsController < ActionController::Base
  skip_forgery_protection

  def index
    session[:seen] = true
    render inline: %(<%= stylesheet_link_tag "noticeboard" %><%= javascript_include_tag "chat", type: "module" %>)
  end

  def create
    blob = ActiveStorage::Blob.create_and_upload!(io: request.body, filename: "a.webm", content_type: "video/webm",
                                                  identify: false)
    render plain: rails_blob_path(blob)
  end
end
