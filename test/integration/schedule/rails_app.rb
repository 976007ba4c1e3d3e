# frozen_string_literal: true

require_relative "../../../examples/rails/config/environment"
require_relative "schedule_app"

# ScheduleApp's requests, with Rails' own locks.
class RailsLocksApp < ScheduleApp
  def self.call(env) = Rails.application.executor.wrap { super }

  private

  def interlock = ActiveSupport::Dependencies.interlock

  def row? = params.fetch("lock") == "row"

  def holding(&) = row? ? Note.first.with_lock(&) : interlock.running(&)

  # As a request does that finds the code changed.
  def needing(&) = row? ? holding(&) : interlock.unloading(&)
end

# Computes on the thread that Rails starts for the action, until stopped.
class LiveWorkController < ActionController::API
  include ActionController::Live

  def show
    response.stream.write("started")
    Computation.named("live").run
    Computation.new.run(0.2)
  ensure
    response.stream.close
  end
end

APP = lambda do |env|
  next LiveWorkController.action(:show).call(env) if env["PATH_INFO"] == "/live_work"

  action = env["PATH_INFO"].delete_prefix("/").to_sym
  (ScheduleApp.method_defined?(action, false) ? RailsLocksApp : Rails.application).call(env)
end
