# frozen_string_literal: true

require "test_helper"
require "support/app_bundle"

require_relative "differences"
require_relative "observer"

# The base of the tests that do the same to Puma and to Oncilla, and compare what they see.
class ParityCase < ServerTest
  # Oncilla's bundle has no Puma, as after a move.
  def self.bundles(gems) = AppBundle.new(gems).then { { puma: _1.with("puma" => "8.2.1"), oncilla: _1 } }

  RACK = bundles("rack" => "3.2.9")
  COMMANDS = { puma: [*AppBundle::RUBY, "bin/puma"], oncilla: AppBundle::ONCILLA }.freeze
  # A restart repeats the command, so this must be a file.
  BINSTUB = { "bin/puma" => 'load Gem.bin_path("puma", "puma")' }.freeze
  RACK_APP = "require #{File.join(__dir__, "apps/rack_app").dump}\nrun RackApp\n".freeze

  def self.names = @names ||= []

  # Defines a test. The block gets :puma or :oncilla, and returns a Hash of what it saw.
  # `expected` is a part of what Puma gives, so that a case which is broken on both sides cannot pass.
  def self.compare(name, expected, &observe)
    ParityCase.names << name
    define_method("test_#{name.tr(" ", "_")}") do
      puma, oncilla = COMMANDS.keys.map { |side| instance_exec(side, &observe) }

      assert_equal expected, puma.slice(*expected.keys), "The case does not work on Puma: #{puma}"
      assert_equal Differences.of(name), changes(puma, oncilla),
                   "These are not the listed differences. Puma gave #{changes(oncilla, puma)}"
    end
  end

  private

  def changes(from, to) = (from.keys | to.keys).reject { from[_1] == to[_1] }.to_h { [_1, to[_1]] }

  def options_for(side, bundles: RACK, rackup: RACK_APP, config: nil, files: {}, env: {})
    { command: COMMANDS.fetch(side), binds: [ServerProcess::LOOPBACK], rackup:,
      files: { **BINSTUB, "config/puma.rb" => config, **files }.compact,
      env: bundles.fetch(side).env.merge("RACK_ENV" => "production", **env) }
  end

  def shared(side, **options) = shared_server(**options_for(side, **options))

  def observer(server) = Observer.new(connect(server))
end
