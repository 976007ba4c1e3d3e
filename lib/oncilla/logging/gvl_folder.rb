# frozen_string_literal: true

require "fileutils"

require_relative "../base/errors"
require_relative "../base/system_error"

module Oncilla
  # The directory of the GVL log. The core only counts what it cannot write, so a mistake is caught here.
  # @api private
  module GvlFolder
    # Makes it, and returns its absolute path. Nil if the log is off.
    def self.prepare(settings)
      path = File.expand_path(settings.gvl_log || (return nil))
      FileUtils.mkdir_p(path)
      File.writable?(path) ? path : raise(Errno::EACCES)
    rescue SystemCallError => e
      reason = e.is_a?(Errno::EEXIST) ? "a file is in its way" : SystemError.reason(e)
      raise BootError, "#{settings.source(:gvl_log)}: cannot write to #{settings.gvl_log}: #{reason}. " \
                       "Choose a directory that this user can write to."
    end
  end
end
