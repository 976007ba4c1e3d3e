# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/system_error"

module Oncilla
  # The files that the settings name for output: the access log, and those that replace the standard streams.
  # Every write appends, since several processes share each file.
  # @api private
  class LogFiles
    # Children and C extensions write to these, whatever $stdout and $stderr have been set to.
    STREAMS = { "stdout" => STDOUT, "stderr" => STDERR }.freeze # rubocop:disable Style/GlobalStdStream
    REDIRECTS = { redirect_stdout: STREAMS.fetch("stdout"), redirect_stderr: STREAMS.fetch("stderr") }.freeze

    # A named pipe that nobody reads then gives an error, and not an endless wait.
    MODE = File::WRONLY | File::CREAT | File::APPEND | File::NONBLOCK

    # Relative paths start at the directory. Its links are followed at each opening.
    def initialize(settings, directory:, log:)
      @settings = settings
      @log = log
      target = settings.access_log.nil? && settings.log_requests ? "stdout" : settings.access_log
      @stream = STREAMS[target.to_s]
      @file = nil
      named = { redirect_stdout: settings.redirect_stdout, redirect_stderr: settings.redirect_stderr,
                access_log: (target unless @stream) }
      @paths = named.filter_map { |name, path| [name, File.absolute_path(path, directory)] if path }.to_h
    end

    # Whether there is a file to reopen.
    def any? = @paths.any?

    # Raises BootError if a file cannot be opened. Changes no output.
    def check = @paths.each_key { |name| open_file(name).close }

    # Only a first start empties a file, so that a restart loses no line.
    def open(first_start:)
      check
      @paths.each_key { |name| switch(name, empty: first_start && !@settings.redirect_append) }
    end

    # Output goes on to the old file wherever the new one cannot be opened.
    def reopen
      @paths.each_key do |name|
        switch(name, empty: false)
      rescue BootError => e
        @log.error("#{e.message} Pid #{Process.pid} keeps the file that it has.")
      end
    end

    # Points a server at the access log, if there is one. Call it again after `reopen`.
    def attach(server) = (@stream || @file)&.then { |io| server.log_requests_to(io) }

    def close = @file&.close

    private

    def switch(name, empty:)
      stream = REDIRECTS[name]
      file = open_file(name, empty && stream ? File::TRUNC : 0)
      if stream
        stream.reopen(file).sync = true
        file.close
      else
        close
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
