# frozen_string_literal: true

require_relative "../../../examples/rails/config/environment"

# Live actions that write, wait at the gate, and then go on as their names say.
class LiveCasesController < ActionController::API
  include ActionController::Live

  def leasing
    begin_and_wait
    ActiveRecord::Base.connection.select_value("SELECT 1")
    sleep 0.05
    response.stream.write("last")
  ensure
    response.stream.close
  end

  def abandoned
    begin_and_wait
    response.stream.write("last")
  rescue ClientDisconnected
    puts "#{params[:tag]}: raised"
  ensure
    response.stream.close
  end

  private

  def begin_and_wait
    response.headers["Content-Type"] = "text/event-stream"
    response.stream.write("first")
    UNIXSocket.open(params[:gate], &:read)
  end
end

APP = lambda do |env|
  action = env["PATH_INFO"][%r{\A/live/(\w+)}, 1]
  (action ? LiveCasesController.action(action) : Rails.application).call(env)
end
