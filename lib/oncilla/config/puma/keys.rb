# frozen_string_literal: true

require_relative "../options"

module Oncilla
  module Config
    # Translates between settings and the Hash of options that Puma shows to config files, plugins and apps.
    # @api private
    module PumaKeys
      RENAMED = { preload_app: :preload, restart_cmd: :restart_command,
                  mutate_stdout_and_stderr_to_sync_on_write: :sync_output }.freeze

      class << self
        def setting(key) = RENAMED.fetch(key, key)

        def key(setting) = RENAMED.key(setting) || setting

        # Puma keeps addresses as text.
        def value(setting, value) = setting == :binds ? value.map(&:to_s).freeze : value
      end
    end
  end
end
