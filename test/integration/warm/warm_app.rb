# frozen_string_literal: true

require_relative "../../fixtures/supervised_app"

# An app that shows what its process has inherited, and leaves behind what a test asks for.
class WarmApp < SupervisedApp
  KEPT = [] # rubocop:disable Style/MutableConstant
  CALLS = Hash.new(0)

  # Notes the process that first ran it.
  def touch
    CALLS[:first] = Process.pid unless CALLS.key?(:first)
    CALLS[:touch] += 1
    text("touched")
  end

  def lineage = text([Process.pid, Process.ppid, CALLS[:first], CALLS[:touch]].join(" "))

  def headers
    puts "saw #{env.values_at("HTTP_HOST", "rack.url_scheme", "HTTP_COOKIE", "PATH_INFO", "QUERY_STRING").join(" ")}"
    text("seen")
  end

  def broken = raise("a page fails")

  def login = [302, { "location" => "/" }, []]

  def hang = sleep

  def leave_thread = keep(Thread.new { sleep }.tap { _1.name = "poller" })

  def leave_marked_thread = keep(Thread.new { sleep }.tap { _1.thread_variable_set(:fork_safe, true) })

  def leave_socket = keep(TCPSocket.new("127.0.0.1", number("port")))

  def leave_datagram_socket = keep(UDPSocket.new)

  def leave_pipe = keep(IO.pipe)

  def leave_written_file = keep(File.new("scratch", "w"))

  def leave_log = keep(File.new("own.log", "a"))

  def leave_env = keep(env)

  def next_digit = text("#{Process.pid} #{(CALLS[:file] = CALLS.fetch(:file) { File.new("digits") }).sysread(1)}")

  def collect = text(GC.start.to_s)

  # Frees 200 MB in pieces that malloc cannot give back by itself, and tells the resident bytes.
  def fragment
    pieces = Array.new(4000) { ("x" * 50_000).tap { KEPT << ("y" * 2000) } }
    pieces.each(&:clear)
    text((File.read("/proc/self/statm").split[1].to_i * 4096).to_s)
  end

  def grow = keep("x" * (number("mebibytes") << 20))

  private

  def keep(thing) = text("kept").tap { KEPT << thing }
end

Object.send(:remove_const, :APP)
APP = WarmApp
