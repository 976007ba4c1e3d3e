# frozen_string_literal: true

# The Rails example with a page of 100 KB, and with the files of ASSETS_PATH served as a new app serves public/.
require_relative "../../examples/rails/config/environment"

# Renders this project's manual, so that there is real text to compress.
class ManualController < ActionController::Base
  LINES = Dir[File.expand_path("../../docs/*.md", __dir__)].flat_map { File.readlines(_1) }.cycle
  TEMPLATE = "<% lines.each do |line| %><p><%= line %></p><% end %>"

  bytes = 0
  TEXT = LINES.take_while { |line| (bytes += ERB::Util.h(line).bytesize + 7) < 100_000 }

  def show = render(inline: TEMPLATE, locals: { lines: TEXT })
end

Rails.application.routes.append { get "manual" => "manual#show" }
Rails.application.reload_routes!

use ActionDispatch::Static, ENV.fetch("ASSETS_PATH"), headers: { "cache-control" => "public, max-age=31536000" }
run Rails.application
