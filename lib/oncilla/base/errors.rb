# frozen_string_literal: true

# The exceptions that Oncilla raises, and the words for those of the system.
module Oncilla
  # A failure whose message is complete: it is shown to the user without a backtrace.
  class Error < StandardError; end

  # A flag, a variable or a line of a config file is wrong.
  class ConfigError < Error; end

  # The settings are valid, but the server cannot start with them.
  class BootError < Error; end

  # Raised in the requests that still run when `force_shutdown_after` is over.
  class ForcedShutdown < RuntimeError; end

  # What `lowlevel_error_handler` gets for a request whose method is not among `supported_http_methods`.
  class UnsupportedMethod < StandardError; end

  # The client has gone. It is an IOError because that is what streaming code already rescues.
  class ClientDisconnected < IOError; end

  # Words a failed system call for a message that already names the operation and its subject.
  # @api private
  module SystemError
    # Gives "permission denied" for "Permission denied @ rb_sysopen - config.ru".
    def self.reason(error) = error.message.sub(/ [@-] .*/m, "").sub(/\A[A-Z](?=[a-z])/, &:downcase)
  end
end
