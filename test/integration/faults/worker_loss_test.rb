# frozen_string_literal: true

require "test_helper"
require_relative "fault_helpers"

# Workers are stopped and killed at random, while clients that never retry check every answer.
class WorkerLossTest < ServerTest
  include FaultHelpers

  parallelize_me!

  CLIENTS = 12
  MOST_REQUESTS = 20_000
  PACE = 0.005

  def test_only_the_connections_of_a_killed_or_stopped_worker_are_lost = assert_bounded_loss(reuse_port: false)

  def test_the_same_holds_with_a_listener_for_each_worker = assert_bounded_loss(reuse_port: true)

  private

  def settings = super.merge(threads: 1, worker_timeout: 4, worker_check_interval: 0.1, worker_backoff_limit: 0.001)

  def assert_bounded_loss(reuse_port:)
    serve(workers: 3, binds: ["#{ServerProcess::LOOPBACK}?reuse_port=#{reuse_port}"])
    @own_listeners = reuse_port
    @boots = [1, 1, 1]
    random = Random.new(Minitest.seed)
    doomed = []
    lost = under_load do
      [:hang, *%i[kill kill pause] * 4].shuffle(random:).each { |fate| doomed.concat(befall(fate, random.rand(3))) }
    end

    refute_empty lost
    assert_empty lost - doomed, -> { "These ports belonged to no lost worker.\n#{server.report}" }
    assert_predicate stop, :success?
  end

  # Returns the ports of the clients that the worker took with it. A kill can strike wherever the stop did.
  def befall(fate, index)
    await_progress
    pid = worker(index, boot: @boots[index])
    Process.kill("STOP", pid)
    server.await("worker #{index} to stop") { ProcessProbe.new(pid).stopped? }
    ports = ports_held_by(pid)
    return resume(pid) if fate == :pause

    fate == :kill ? Process.kill("KILL", pid) : server.await_log("(pid #{pid}) has not checked in")
    worker(index, boot: @boots[index] += 1)
    ports
  end

  def resume(pid)
    assert_serving unless @own_listeners
    Process.kill("CONT", pid)
    []
  end

  def ports_held_by(pid)
    own = ProcessProbe.new(pid).descriptors
    table = IO.popen(["ss", "-Htne", "state", "established", "sport = :#{server.port}"], &:read)
    table.scan(/:\d+ +127\.0\.0\.1:(\d+) .*\bino:(\d+)/)
         .filter_map { |port, inode| Integer(port) if own.include?("socket:[#{inode}]") }
  end

  def await_progress
    before = @answers.dup
    server.await("every client to get an answer") do
      @threads.each { |thread| thread.join(0) }
      @answers.zip(before).all? { |now, earlier| now > earlier }
    end
  end

  # Returns the ports of the connections that failed.
  def under_load
    @answers = Array.new(CLIENTS, 0)
    @loading = true
    url = server.url
    @threads = Array.new(CLIENTS) { |number| Thread.new { drive(number, url) } }
    yield
    await_progress
    @loading = false
    @threads.flat_map(&:value)
  ensure
    @threads&.each(&:kill)
  end

  # Half of the clients keep their connection.
  def drive(number, url)
    client = nil
    MOST_REQUESTS.times.lazy.take_while { @loading }.filter_map do |count|
      sleep PACE
      port = (client ||= server.connect(url)).socket.local_address.ip_port
      answered = answered?(client, "#{number}-#{count}")
      @answers[number] += 1 if answered
      client = client.close if number.odd? || !answered
      port unless answered
    end.to_a
  ensure
    client&.close
  end

  def answered?(client, token)
    client.send_request("POST", "/slow_echo", body: token)
    return false if !client.silent_for?(Deadline::DEFAULT_SECONDS) && client.socket.recv(1, Socket::MSG_PEEK).to_s == ""

    assert_answer 200, token, client.read_response
  rescue Errno::ECONNRESET, Errno::EPIPE
    false
  end
end
