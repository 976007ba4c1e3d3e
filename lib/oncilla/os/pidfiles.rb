# frozen_string_literal: true

require "fileutils"

require_relative "../base/errors"
require_relative "../base/files"
require_relative "../base/service"

module Oncilla
  # The files that hold the server's process id while it runs.
  # @api private
  class Pidfiles
    include Service

    # The host's is one that `rails server` or `rackup` has written.
    def initialize(path, host:)
      @host = host
      @paths = [path && File.expand_path(path), host].compact.uniq
      @text = "#{Process.pid}\n"
    end

    def start = @paths.each { |path| write(path) }

    def stop = @paths.each { |path| Files.remove_own(path, @text) }

    # A host refuses to start while its pidfile names a live process.
    def before_exec = FileUtils.rm_f([@host].compact)

    def cancel_exec = restore

    def check
      @paths.each do |path|
        raise Errno::ENOENT unless File.directory?(File.dirname(path))
        raise Errno::EACCES unless File.writable?(File.exist?(path) ? path : File.dirname(path))
      rescue SystemCallError => e
        refuse(path, e)
      end
    end

    # Rack and Rails remove their file in an at_exit block, which also runs in every worker that ends.
    def restore
      @paths.each { |path| write(path) unless File.exist?(path) }
    rescue BootError
      nil # Its directory went with an old release.
    end

    private

    def write(path)
      File.write(path, @text)
    rescue SystemCallError => e
      refuse(path, e)
    end

    def refuse(path, error)
      raise BootError, "cannot write the pidfile #{path}: #{SystemError.reason(error)}. " \
                       "Create its directory, or choose a path that this user can write to."
    end
  end
end
