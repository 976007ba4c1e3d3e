# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/files"
require_relative "client"
require_relative "state_file"

module Oncilla
  module Control
    # The server that `oncillactl` is to reach. Flags come first, then the files that they name, then the config.
    # @api private
    class Target
      PID = /\A[1-9]\d{0,8}\z/

      # The flags are :state, :pidfile, :pid, :url and :token. The block gives the Settings. It runs the user's
      # config file, so it is called only when the flags leave something open.
      def initialize(flags, &config)
        @flags = flags
        @config = config
        @named = flags.slice(:state, :pidfile, :pid, :url).any?
      end

      def url = @flags[:url] || (state["control_url"] || configured_url unless @flags[:pid] || @flags[:pidfile])

      def token = @flags[:token] || state["control_auth_token"] || configured_token

      # Raises Client::Absent unless that process runs.
      def pid
        text, file = recorded_pid
        raise Error, "#{file || "-p"} gives #{text[0, 40].inspect}, which is not a process id." unless PID.match?(text)

        number = Integer(text)
        return number if alive?(number) && (file.nil? || ruby?(number))

        raise Client::Absent, "Oncilla is not running: " \
                              "#{file ? "#{file} is left over from process #{text}" : "there is no process #{text}"}."
      end

      # Whether the server has left a signal to its default action. Only Linux says.
      def untrapped?(signal)
        masks = Files.read_kernel("/proc/#{pid}/status").lines.grep(/\ASig(Cgt|Ign):/).map { |line| line[7..].to_s.hex }
        masks.any? && masks.none? { |mask| mask[Signal.list.fetch(signal) - 1] == 1 }
      end

      private

      def settings = @settings ||= @config.call

      def configured(name) = settings.public_send(name)&.then { |path| absolute(path) }

      def absolute(path) = File.expand_path(path, settings.directory || ".")

      def state_path = @flags[:state] || (configured(:state) unless @named)

      def state = @state ||= (path = state_path) ? reading(path) { read_state(path) } : {}

      def read_state(path)
        StateFile.read(path).tap do |values|
          raise Error, "#{path} is not a state file: it has no pid. Name the file of `state_path`." unless values["pid"]
        end
      end

      def configured_url
        bind = settings.control_url unless @named || state_path
        return if bind.nil? || bind == :auto
        return bind.to_s unless bind.is_a?(Config::Bind::Unix) && !bind.abstract?

        "unix://#{absolute(bind.path)}"
      end

      def configured_token
        return if @flags[:state]

        path = configured(:state)
        settings.control_token || (reading(path) { read_state(path) }["control_auth_token"] if path && File.file?(path))
      end

      def recorded_pid
        return [@flags.fetch(:pid).strip, nil] if @flags[:pid]
        return [state.fetch("pid"), state_path] if state_path && !@flags[:pidfile]

        path = @flags[:pidfile] || (configured(:pidfile) unless @named)
        return [reading(path) { StateFile.read_text(path).strip }, path] if path

        raise Error, "nothing says which process the server is. Give -S, -P or -p, or set `state_path` in its config."
      end

      def reading(path)
        yield
      rescue Errno::ENOENT
        raise Client::Absent, "Oncilla is not running: there is no #{path}."
      rescue SystemCallError => e
        raise Error, "cannot read #{path}: #{SystemError.reason(e)}. Check the path, and run as the server's user."
      end

      def alive?(pid)
        Process.kill(0, pid).positive?
      rescue Errno::ESRCH
        false
      rescue Errno::EPERM
        raise Error, "process #{pid} belongs to another user. Run as the server's user."
      end

      # After a crash or a reboot, the number in a file may have gone to another program. Only Linux says which.
      def ruby?(pid)
        File.basename(File.readlink("/proc/#{pid}/exe")).b.include?("ruby")
      rescue SystemCallError
        true
      end
    end
  end
end
