# frozen_string_literal: true

require "etc"

require_relative "expected_skips"

# What the system tells about a running process. Without /proc, a test is skipped if `ps` cannot answer it.
class ProcessProbe
  def initialize(pid)
    @pid = pid
  end

  # A zombie has ended, but nobody has collected its status.
  def ended? = [nil, "Z"].include?(states("stat").first)

  def collected? = states("stat").empty?

  # A signal takes a moment to stop every thread.
  def stopped? = states("task/*/stat").all?("T")

  def children
    return each_entry("task/*/children") { File.read(_1).split.map(&:to_i) }.flatten if ExpectedSkips::LINUX

    ps("-A", "-o", "ppid=", "-o", "pid=").split.map(&:to_i).each_slice(2).filter_map { |up, pid| pid if up == @pid }
  end

  def title = File.read("#{root}/cmdline").split("\0").first

  def peak_resident_bytes = Integer(File.read("#{root}/status")[/^VmHWM:\s*(\d+) kB/, 1]) * 1024

  def cpu_seconds
    user, system = File.read("#{root}/stat").rpartition(") ").last.split.values_at(11, 12)
    (Integer(user) + Integer(system)).fdiv(Etc.sysconf(Etc::SC_CLK_TCK))
  end

  # What each open descriptor refers to, such as "socket:[123]" or "/tmp/file (deleted)".
  def descriptors = each_entry("fd/*") { |path| File.readlink(path) }

  def thread_names = each_entry("task/*/comm") { |path| File.read(path).chomp }

  private

  def root = ExpectedSkips::LINUX ? "/proc/#{@pid}" : raise(Minitest::Skip, "this test needs /proc")

  def states(pattern)
    return ps("-o", "state=", "-p", @pid.to_s).split.map(&:chr) unless ExpectedSkips::LINUX

    each_entry(pattern) { |path| File.read(path).rpartition(") ").last[0] }
  end

  # Without test/xnu's library, which would hide /proc from it.
  def ps(*flags) = IO.popen({ "LD_PRELOAD" => nil }, ["ps", *flags], &:read)

  def each_entry(pattern)
    Dir["#{root}/#{pattern}"].filter_map do |path|
      yield path
    rescue Errno::ENOENT, Errno::ESRCH
      nil # It went away since the listing.
    end
  end
end
