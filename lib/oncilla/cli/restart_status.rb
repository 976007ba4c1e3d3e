# frozen_string_literal: true

require_relative "../base/files"
require_relative "../config/options"
require_relative "../control/client"
require_relative "../top/client"

module Oncilla
  module CLI
    # The two ways to ask a server about its restarts. `read` gives the fields of docs/control.md, or nil while the
    # server does not answer. It raises Control::Client::Absent once the server has gone.
    # @api private
    module RestartStatus
      # The server cannot be asked in this way.
      class Unavailable < Error; end

      # Through the control app.
      class OverControlApp
        def initialize(client)
          @client = client
        end

        def read
          Control::TopProtocol.parse(@client.request("restart-status"))
        rescue Control::Client::Unsupported
          raise Unavailable, "its control app does not report on restarts"
        rescue Control::Client::BrokenOff
          nil
        end
      end

      # Through the socket that `oncilla top` reads.
      class OverTopSocket
        PATIENCE = 1.0

        def initialize(pid, env)
          @pid = pid
          @path = listed_directory || env["ONCILLA_TOP_DIR"] || Config::OPTIONS.fetch(:top_dir).default
          @client = Top::Client.new(Control::SocketDirectory.new(@path), timeout: PATIENCE)
          @found = false
        end

        # During the `exec`, the socket's file is there and nobody listens.
        def read
          raise Control::Client::Absent, "Oncilla is not running." if ended?

          answer = as_owner { entries.filter_map { |entry| @client.ask(entry) }.first } or return
          answer.dig("restart", 0) || raise(Unavailable, "it runs a version that does not report on restarts")
        end

        private

        def ended?
          !Control::SocketDirectory.alive?(@pid) || Files.read_kernel("/proc/#{@pid}/stat").match?(/\) Z [^)]*\z/)
        end

        def entries
          own = @client.entries.select { |entry| entry.pid == @pid && entry.role == "server" }
          @found ||= own.any?
          @found ? own : raise(Error, "it has no control app, and no socket in #{@path}")
        rescue Error => e
          raise Unavailable, e.message.delete_suffix(".")
        end

        # Linux tells where it is, whatever the server's TMPDIR and `top_dir`.
        def listed_directory
          listed = Files.read_kernel("/proc/#{@pid}/net/unix").scan(%r{ (/(?!proc/).*)/#{@pid}-\h{8}\.server$}).flatten
          listed.find { |path| File.directory?(path) && File.stat(path).uid == File.stat("/proc/#{@pid}").uid }
        end

        # A server answers only its own user, and a deploy may run as root.
        def as_owner
          return yield unless Process.uid.zero? && File.directory?(@path)

          begin
            Process.euid = File.stat(@path).uid
            yield
          ensure
            Process.euid = 0
          end
        end
      end
    end
  end
end
