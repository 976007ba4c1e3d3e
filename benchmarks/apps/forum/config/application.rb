# frozen_string_literal: true

# The forum's settings, which follow those of a new Rails 8 app in production.

ENV["EXECJS_RUNTIME"] = "Disabled" # No script or stylesheet is built.

require "bundler/setup"
require "rails"
%w[active_record active_job action_controller action_mailer action_view sprockets].each { require "#{_1}/railtie" }
require "thredded"
Bundler.require

module Forum
  # Thredded at the root, with sessions and a health check.
  class Application < Rails::Application
    config.load_defaults 8.0
    config.root = File.expand_path("..", __dir__)
    config.eager_load = true
    config.enable_reloading = false
    config.assume_ssl = true
    config.force_ssl = true
    config.secret_key_base = "only for benchmarks"

    config.logger = ActiveSupport::TaggedLogging.logger($stdout)
    config.log_level = :info
    config.log_tags = [:request_id]
    config.silence_healthcheck_path = "/up"
    config.active_support.report_deprecations = false

    config.action_controller.perform_caching = true
    # Thredded's one job on a GET notes who is online. It writes to the database, as queueing it would.
    config.active_job.queue_adapter = :inline
    config.assets.compile = false

    Thredded.user_class = "User"
    Thredded.current_user_method = :current_user
    Thredded.email_from = "forum@example.com"
    Thredded.user_path = ->(user) { "/users/#{user.id}" }
    # By default each post that is not cached takes a thread and a database connection.
    Thredded::CollectionToStringsWithCacheRenderer.render_threads = 1
  end
end
