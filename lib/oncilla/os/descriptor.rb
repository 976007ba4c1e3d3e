# frozen_string_literal: true

require "fcntl"
require "socket"

require_relative "../base/files"

module Oncilla
  # An open descriptor of this process, as Linux lists it. The link is a path, or such as "socket:[4711]".
  # @api private
  Descriptor = Struct.new(:number, :link) do
    # @implements Descriptor
    def self.all
      Dir.children("/proc/self/fd").filter_map do |name|
        new(name.to_i, File.readlink("/proc/self/fd/#{name}"))
      rescue Errno::ENOENT
        nil # That of the listing itself.
      end
    end

    def path = "/proc/self/fd/#{number}"

    def socket? = link.start_with?("socket:")

    def socket = Socket.for_fd(number).tap { |io| io.autoclose = false }

    def flags = Files.read_kernel("/proc/self/fdinfo/#{number}")[/^flags:\s*(\d+)/, 1].to_s.oct

    def read_only? = flags.nobits?(Fcntl::O_ACCMODE)

    def appends? = flags.anybits?(File::APPEND)

    # Gives this process a position of its own in a file that it only reads.
    def unshare
      shared = IO.for_fd(number, "r", autoclose: false)
      File.open(path) do |own|
        own.sysseek(shared.sysseek(0, IO::SEEK_CUR))
        shared.reopen(own)
      end
    end
  end
end
