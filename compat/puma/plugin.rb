# frozen_string_literal: true

require_relative "../puma"

# The plugins that have been defined, and the class that they are made from.
module Puma
  class UnknownPlugin < RuntimeError; end

  # The plugin classes, by name.
  module Plugins
    @classes = {}

    def self.register(name, plugin) = @classes[name.to_s] = plugin

    def self.find(name) = @classes[name.to_s]
  end

  # An instance may define `config(dsl)` and `start(launcher)`. Oncilla gives each one its `in_background`.
  class Plugin
    # Defines the plugin that is named after the calling file. The block is the body of its class.
    def self.create(&)
      Plugins.register(File.basename(caller_locations(1, 1).first.path, ".rb"), Class.new(self, &))
    end
  end
end
