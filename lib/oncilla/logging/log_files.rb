# frozen_string_literal: true

require "fileutils"

require_relative "../base/errors"
require_relative "../base/service"

module Oncilla
  # The files that the settings name for output: the access and GVL logs, and redirects of the standard streams.
  # Every write appends, since several processes share each file.
  # @api private
  class LogFiles
    include Service

    # Children and C extensions write to these, whatever $stdout and $stderr have been set to.
    STREAMS = { "stdout" => STDOUT, "stderr" => STDERR }.freeze # rubocop:disable Style/GlobalStdStream
    REDIRECTS = { redirect_stdout: STREAMS.fetch("stdout"), redirect_stderr: STREAMS.fetch("stderr") }.freeze

    # A named pipe that nobody reads then gives an error, and not an endless wait.
    MODE = File::WRONLY | File::CREAT | File::APPEND | File::NONBLOCK

    # Relative paths start at the directory. Its links are followed at each opening.
    def initialize(settings, directory:, restarted:, log:)
      @settings = settings
      @truncate = !restarted && !settings.redirect_append # A restart loses no line.
      @log = log
      target = settings.access_log.nil? && settings.log_requests ? "stdout" : settings.access_log
      @stream = STREAMS[target.to_s]
      @file = @server = nil
      named = { redirect_stdout: settings.redirect_stdout, redirect_stderr: settings.redirect_stderr,
                access_log: (target unless @stream) }
      @paths = named.filter_map { |name, path| [name, File.absolute_path(path, directory)] if path }.to_h
    end

    # Whether there is a file to reopen.
    def any? = @paths.any?

    def check
      @paths.each_key { |name| open_file(name).close }
      gvl_folder
    end

    def start
      check # First, so that an error still goes where the operator is looking.
      @paths.each_key { |name| switch(name, empty: @truncate) }
    end

    def stop = @file&.close

    # Points a server at the access log and the GVL log, where those are on.
    def attach(server)
      gvl_folder&.then { |path| server.log_gvl_to(path) }
      @server = server
      redirect_access_log
    end

    def detach = @server = nil

    # Output goes on to the old file wherever the new one cannot be opened.
    def reopen
      @paths.each_key do |name|
        switch(name, empty: false)
      rescue BootError => e
        @log.error("#{e.message} Pid #{Process.pid} keeps the file that it has.")
      end
      redirect_access_log
    end

    private

    def redirect_access_log = (@stream || @file)&.then { |io| @server&.log_requests_to(io) }

    # The core only counts what it cannot write, so a mistake is caught here.
    def gvl_folder
      path = File.expand_path(@settings.gvl_log || (return nil))
      FileUtils.mkdir_p(path)
      File.writable?(path) ? path : raise(Errno::EACCES)
    rescue SystemCallError => e
      reason = e.is_a?(Errno::EEXIST) ? "a file is in its way" : SystemError.reason(e)
      raise BootError, "#{@settings.source(:gvl_log)}: cannot write to #{@settings.gvl_log}: #{reason}. " \
                       "Choose a directory that this user can write to."
    end

    def switch(name, empty:)
      stream = REDIRECTS[name]
      file = open_file(name, empty && stream ? File::TRUNC : 0)
      if stream
        stream.reopen(file).sync = true
        file.close
      else
        @file&.close
        @file = file
      end
    end

    def open_file(name, flags = 0)
      File.new(@paths.fetch(name), MODE | flags)
    rescue SystemCallError => e
      remedy = e.is_a?(Errno::ENOENT) ? "Create its directory first." : "Name a file that this user can write to."
      raise BootError, "#{@settings.source(name)}: cannot open the log #{@paths.fetch(name)}: " \
                       "#{SystemError.reason(e)}. #{remedy}"
    end
  end
end
