# frozen_string_literal: true

require "logger"
require "rails"
require "action_controller/railtie"

# The Rails app of the parity tests, with the default middleware.
class Shop < Rails::Application
  config.load_defaults Rails::VERSION::STRING.to_f
  config.root = Dir.pwd
  config.eager_load = true
  config.secret_key_base = "test"
  config.logger = Logger.new($stdout, level: :error)
  config.public_file_server.enabled = true
end
Shop.initialize!

FileUtils.mkdir_p("public")
File.binwrite("public/report.bin", Random.new(1).bytes(300_000))
File.utime(0, 0, "public/report.bin")

class Current < ActiveSupport::CurrentAttributes
  attribute :user
end

# Each action is one way to answer.
class PagesController < ActionController::Base
  skip_forgery_protection

  def hello = render(plain: "hello")

  def nothing = head(:no_content)

  def redirect = redirect_to("/hello")

  def cached = (render(plain: "fresh") if stale?(last_modified: Time.at(0)))

  def biscuits = %i[a b].each { cookies[_1] = "1" }.then { hello }

  def failure = raise("failed")

  def download = send_file("public/report.bin")

  def data = send_data("é" * 10, filename: "é.txt")

  def scratch
    file = Tempfile.new.tap { _1.write("x" * 300_000) }.tap(&:flush)
    request.env["rack.tempfiles"] << file
    send_file(file.path, filename: "export.txt")
  end

  # Last-Modified keeps Rack::ETag from reading the whole body.
  def export
    headers.merge!("Content-Type" => "text/csv", "Last-Modified" => Time.at(0).httpdate)
    buffered_export
  end

  def buffered_export
    Current.user = "ann"
    self.response_body = Enumerator.new { |out| 3.times { out << "#{_1},#{Current.user}\n" } }
  end

  def details
    upload = params[:file]
    render json: { url: request.url, ip: request.remote_ip, ssl: request.ssl?, local: request.local?,
                   length: request.content_length, a: params[:a], file: upload&.read, raw: request.raw_post }
  end
end

# Actions that write from a thread of their own.
class LiveController < ActionController::Base
  include ActionController::Live

  def events
    headers.merge!("Content-Type" => "text/event-stream", "Last-Modified" => Time.at(0).httpdate)
    3.times { SSE.new(response.stream).write({ count: _1 }) }
  ensure
    response.stream.close
  end

  def rows = send_stream(filename: "rows.csv") { |stream| 3.times { stream.writeln(_1.to_s) } }

  def page = render(plain: "live")
end

Shop.routes.draw do
  { "pages" => PagesController, "live" => LiveController }.each do |name, controller|
    controller.public_instance_methods(false).each { match "/#{_1}", to: "#{name}##{_1}", via: :all }
  end
end
