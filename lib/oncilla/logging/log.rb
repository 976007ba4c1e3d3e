# frozen_string_literal: true

require_relative "../base/format"
require_relative "async_log_writer"

module Oncilla
  # The server's own log. Each entry is one write, so those of threads and processes do not interleave.
  # Any text may come from a client, so none of it can start a line or reach a terminal as a control sequence.
  class Log
    # Controls, line and paragraph separators, and the marks that reorder text.
    UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]/
    # Until the settings are known.
    BUFFER_LIMIT = 1 << 20
    private_constant :UNPRINTABLE, :BUFFER_LIMIT

    # Without `out`, only warnings and errors are logged. The formatter rewrites each entry.
    def initialize(out: $stdout, err: $stderr, formatter: nil, buffer_limit: BUFFER_LIMIT)
      @out = out
      @err = err
      @formatter = formatter
      @information = (writer(out, buffer_limit) if out)
      @problems = writer(err, buffer_limit)
    end

    # This log, as `silent`, `custom_logger`, `log_formatter` and `log_buffer_limit` change it.
    def configured(settings)
      Log.new(out: (settings.custom_logger || @out unless settings.silent), err: @err,
              formatter: settings.log_formatter, buffer_limit: settings.log_buffer_limit)
    end

    def info(text, frames = []) = @information&.then { |writer| write(writer, [escape(text), *indented(frames)]) }

    def warn(text, details = []) = write(@problems, ["Warning: #{escape(text)}", *indented(details)])

    def error(text) = write(@problems, ["Error: #{escape(text)}"])

    # Logs an error that is no exception, with the frames of the thread that it is about.
    def trace(text, frames) = write(@problems, ["Error: #{escape(text)}", *indented(frames)])

    # Logs an Oncilla::Error, whose message says everything and may take several lines.
    def failure(error)
      summary, *details = error.message.b.lines(chomp: true)
      write(@problems, ["Error: #{escape(summary)}", *details.map { |line| "  #{escape(line.tr("\t", " "))}" }])
    end

    # Logs an exception with its backtrace and causes. The context says what was being done, such as "GET /path".
    def exception(error, context)
      lines = describe(error, "Error in #{escape(context)}")
      causes(error).each { |cause| lines.concat(describe(cause, "  Caused by")) }
      write(@problems, lines)
    end

    # Passes on what a child process has written for the log.
    # @api private
    def forward(bytes) = @problems.write(bytes)

    # Ends the threads that write it. It can still be used.
    # @api private
    def close = [@information, @problems].compact.each(&:close)

    private

    def describe(error, heading)
      ["#{heading}: #{escape(error.class)}: #{message_of(error)}", *indented(error.backtrace || [])]
    end

    def indented(frames) = frames.map { |frame| "    #{escape(frame)}" }

    # Applications override both `message` and `cause`, so the first may raise and the second may loop.
    def message_of(error)
      escape(error.message)
    rescue ScriptError, StandardError => e
      "(reading the message raised #{escape(e.class)})"
    end

    def causes(error)
      chain = [error]
      while (cause = chain.fetch(-1).cause) && chain.none? { |seen| seen.equal?(cause) }
        chain << cause
      end
      chain.drop(1)
    end

    def escape(text) = Format.printable(text, UNPRINTABLE)

    def formatted(entry)
      @formatter ? @formatter.call(entry).to_s.chomp : entry
    rescue ScriptError, StandardError => e
      "#{entry} (log_formatter raised #{escape(e.class)}: #{message_of(e)})"
    end

    def writer(stream, limit)
      AsyncLogWriter.new(stream, limit:) do |dropped|
        entry(["Warning: pid #{Process.pid} dropped #{dropped} log entries while this stream was blocked " \
               "(log_buffer_limit)"])
      end
    end

    def entry(lines) = "#{formatted(lines.join("\n"))}\n"

    def write(writer, lines)
      writer.write(entry(lines))
      nil
    end
  end
end
