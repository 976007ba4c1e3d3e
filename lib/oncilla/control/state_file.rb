# frozen_string_literal: true

require "fileutils"

require_relative "../base/errors"
require_relative "../base/files"

module Oncilla
  module Control
    # The file that tells `oncillactl` and `pumactl` how to reach a server. It is YAML with one `key: value` to a
    # line, which is all that pumactl can read. Keys are only ever added.
    # @api private
    class StateFile
      VERSION = 1
      LONGEST = 64 * 1024

      # Returns the values by key, as text, since Puma leaves a token of digits unquoted. Raises SystemCallError.
      def self.read(path)
        require "yaml"
        root = YAML.parse_stream(read_text(path)).children.first&.root
        return {} unless root.is_a?(Psych::Nodes::Mapping)

        pairs = root.children.each_slice(2).select { |pair| pair.all?(Psych::Nodes::Scalar) }
        pairs.to_h { |key, value| [key.value, value.value] }
      rescue Psych::SyntaxError => e
        raise Error, "#{path}:#{e.line}: #{e.problem}. A state file is YAML. Name the file of `state_path`."
      end

      # Also for a pidfile. A directory's name can hold any bytes, and YAML cannot.
      def self.read_text(path)
        File.open(path, "rb:BOM|UTF-8") { |file| file.gets(nil, LONGEST) }.to_s.scrub.encode(Encoding::UTF_8)
      end

      # Without a path it does nothing.
      def initialize(path, mode:)
        @path = path && File.expand_path(path)
        @mode = mode
        @pid = Process.pid
      end

      def write(control_url:, control_auth_token:)
        target = @target = check or return
        @text = dump(pid: @pid, control_url:, control_auth_token:, running_from: Dir.pwd, oncilla_state: VERSION)
        replace(target, @text)
      end

      def remove = @target&.then { |target| Files.remove_own(target, @text) if Process.pid == @pid }

      # Raises BootError unless it can be written. Returns its real path, since deploy tools share it through a link.
      def check
        target = File.realdirpath(@path || return)
        raise Errno::EACCES unless File.writable?(File.dirname(target))
        return target if File.file?(target) || !File.exist?(target)

        refuse("it is not a regular file")
      rescue SystemCallError => e
        refuse(SystemError.reason(e))
      end

      private

      # Text is always in quotes, or pumactl would take a token of digits for a number.
      def dump(**values)
        lines = values.compact.map { |key, value| "#{key}: #{value.is_a?(String) ? %("#{escape(value)}") : value}\n" }
        "---\n#{lines.join}"
      end

      def escape(text)
        text.b.gsub(/["\\]/) { |mark| "\\#{mark}" }.gsub(/[\x00-\x1f\x7f]/) { |byte| format("\\x%02x", byte.ord) }
      end

      # A reader sees the old file or the new one, and nobody sees the token before the mode allows it.
      def replace(target, text)
        draft = "#{target}.#{Random.urandom(4).unpack1("H*")}"
        File.open(draft, "wbx", 0o600) { |file| file.write(text) }
        File.chmod(@mode, draft)
        File.rename(draft, target)
      rescue SystemCallError => e
        FileUtils.rm_f([draft].compact)
        refuse(SystemError.reason(e))
      end

      def refuse(reason)
        raise BootError, "cannot write the state file #{@path}: #{reason}. " \
                         "Name a file in a directory that exists, and that this user can write to."
      end
    end
  end
end
