# frozen_string_literal: true

# Gives a fresh copy of the forum its icons, tables, data and cache, and writes its list of requests to pages.json.

require_relative "../config/application"
require_relative "catalog"
require_relative "seeds"

$stdout.sync = true # So that an error comes last in the output.

# Sprockets insists on this file.
FileUtils.mkdir_p("app/assets/config")
FileUtils.touch("app/assets/config/manifest.js")
Rails.application.initialize!

icons = Dir.glob("**/*.svg", base: Thredded::Engine.root.join("app/assets/images"))
sprockets = Sprockets::Railtie.build_environment(Rails.application)
manifest = Sprockets::Manifest.new(sprockets, "public/assets")
%w[thredded.css thredded.js].each { |name| manifest.assets[name] = name } # Pages link to them, and nothing asks.
manifest.compile(icons)
Rails.application.assets_manifest = ActionView::Base.assets_manifest = manifest

ActiveRecord::Schema.define do
  create_table :users do |table|
    table.string :name, :email, null: false
    table.boolean :admin, null: false, default: false
    table.timestamps
  end
end
ActiveRecord::MigrationContext.new(Thredded::Engine.root.join("db/migrate").to_s).migrate

Forum::Seeds.new(Random.new(1)).plant
File.write("pages.json", JSON.generate(Forum::Catalog.new(Random.new(1)).to_h))
ActiveRecord::Base.connection_pool.disconnect! # This folds the write-ahead log into the database.
