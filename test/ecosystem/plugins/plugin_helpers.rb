# frozen_string_literal: true

require "support/app_bundle"

# For the plugin tests: a server in a bundle with or without Puma, whose lib/ is on the load path.
module PluginHelpers
  ALONE = AppBundle.new({})
  BUNDLES = { alone: ALONE, beside_puma: ALONE.with("puma" => { require: false }) }.freeze
  MODES = { single: "workers 0", cluster: "workers 2\npreload_app! true" }.freeze
  HELLO = 'run ->(_) { [200, {}, ["hello"]] }'

  private

  def rackup = HELLO

  def config_file = "config/puma.rb"

  def server_options(config, bundle: ALONE, plugins: {}, files: {}, **options)
    sources = plugins.to_h do |name, body|
      ["lib/puma/plugin/#{name}.rb", "require \"puma/plugin\"\n#{body}"]
    end
    super(config, files: sources.merge(files), command: AppBundle::ONCILLA, binds: [ServerProcess::LOOPBACK],
                  env: bundle.env.merge("RUBYLIB" => "lib", "RUBYOPT" => "-rbundler/setup"), **options)
  end
end
