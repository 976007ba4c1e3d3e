# frozen_string_literal: true

module Oncilla
  # Brings the access log, which the core writes to a descriptor, to the object that `custom_logger` names.
  # @api private
  class LoggerFeed
    # No line of the access log is blank.
    END_MARK = "\n"
    PATIENCE = 1
    private_constant :END_MARK, :PATIENCE

    def initialize(logger, log:)
      @logger = logger
      @log = log
      @reader, @writer = IO.pipe(Encoding::UTF_8)
      @thread = Thread.new { relay }
    end

    def fileno = @writer.fileno

    # Passes on what the core has written, unless the logger is stuck.
    def close
      @writer.write_nonblock(END_MARK, exception: false)
      @thread.kill unless @thread.join(PATIENCE)
      @thread.join
      [@reader, @writer].each(&:close)
    end

    private

    def relay
      Thread.current.name = "oncilla custom logger"
      @reader.each_line do |line|
        break if line == END_MARK

        @logger.write(line)
      rescue StandardError => e
        @log.exception(e, "custom_logger")
      end
    end
  end
end
