# frozen_string_literal: true

module Oncilla
  module Config
    # What Puma has loaded by the time it runs a config file, and files therefore use without a `require`.
    # @api private
    module PumaLibraries
      # These load on first use, since the app's bundle may not have chosen their versions yet.
      FEATURES = { Date: "date", DateTime: "date", Etc: "etc", FileUtils: "fileutils", IPAddr: "ipaddr", Open3: "open3",
                   OptionParser: "optparse", SimpleDelegator: "delegate", StringIO: "stringio",
                   Tempfile: "tempfile" }.freeze

      def self.offer
        FEATURES.each { |name, feature| Object.autoload(name, feature) unless Object.const_defined?(name) }
        %i[Plugin Plugins].each { |name| ::Puma.autoload(name, "puma/plugin") } if defined?(::Puma)
        # This adds only methods, which cannot load on first use. Bundler sets the variable once it has chosen.
        require "time" if ENV.key?("BUNDLE_BIN_PATH")
      end
    end
  end
end
