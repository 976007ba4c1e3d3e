# frozen_string_literal: true

require "test_helper"
require_relative "balance_helpers"

# A request that waits in a busy worker moves to one that can start it.
class HandOffTest < ServerTest
  include BalanceHelpers

  parallelize_me!

  # Far longer than a hand-off takes, and than all those that one request is allowed.
  SEVERAL_HAND_OFFS = 0.3
  ALL_HOPS = 3
  # Takes away all free descriptors, or gives them back.
  LIMIT_SWITCH = <<~RUBY
    usual, most = Process.getrlimit(:NOFILE)
    limits = [3, usual]
    trap("WINCH") do
      Process.setrlimit(:NOFILE, limits.shift, most)
      puts "limit switched"
    end
  RUBY

  def test_a_waiting_request_moves_and_its_connection_stays_usable
    client, = clients_of_busy_worker(1)

    assert_equal([@free, @free], %w[first second].map { |name| answerer(submit(client, name)) })
    assert_equal @busy, release
    assert_equal %w[holder first second], started(3)
  end

  def test_the_time_spent_receiving_a_body_moves_with_it
    client, = clients_of_busy_worker(1)
    client.send_request("POST", "/body_wait", headers: { "Content-Length" => 1, "Expect" => "100-continue" }).read_head

    assert client.silent_for?(0.05)
    pid, milliseconds = client.write("a").read_response.body.split

    assert_equal @free, Integer(pid)
    assert_operator Float(milliseconds), :>=, 50
  end

  def test_nothing_moves_with_hand_off_switched_off
    client, = clients_of_busy_worker(1, hand_off: false)

    assert submit(client, "waiter").silent_for?(SEVERAL_HAND_OFFS)
    release

    assert_equal @busy, answerer(client)
  end

  def test_a_body_moves_in_either_framing_and_is_invited_only_once
    sized, chunked, invited = clients_of_busy_worker(3)
    body = payload(20 * KIB)
    submit(sized, "sized", body:)
    submit(chunked, "chunked", headers: { "Transfer-Encoding" => "chunked" })
    chunked.write("1\r\n#{body[0]}\r\n#{(body.bytesize - 1).to_s(16)};a=b\r\n#{body[1..]}\r\n0\r\nSum: 1\r\n\r\n")
    submit(invited, "invited", headers: { "Expect" => "100-continue", "Content-Length" => body.bytesize })

    assert_equal 100, invited.read_response.status
    invited.write(body)

    [sized, chunked, invited].each { assert_answer 200, "#{@free} #{fingerprint(body)}", _1.read_response }
  end

  def test_pipelined_bytes_move_even_if_they_end_within_a_request
    client, = clients_of_busy_worker(1)
    bytes = %w[a bb ccc].map { |name| RawClient.request("POST", route("/run", name:), body: name) }.join
    client.write(bytes[...-20])

    %w[a bb].each { |body| assert_answer 200, "#{@free} #{fingerprint(body)}", client.read_response }
    assert_answer 200, "#{@free} #{fingerprint("ccc")}", client.write(bytes[-20..]).read_response
    assert_equal %w[holder a bb ccc], started(4)
  end

  def test_a_spooled_body_stays_and_does_not_hold_up_the_request_behind_it
    upload, light = clients_of_busy_worker(2)
    submit(upload, "upload", body: payload(MIB))

    assert upload.silent_for?(SEVERAL_HAND_OFFS)
    assert_equal @free, answerer(submit(light, "light"))
    release

    assert_answer 200, "#{@busy} #{fingerprint(payload(MIB))}", upload.read_response
  end

  # The frozen worker looks free and takes nothing, so the older request leaves and comes back behind the upload.
  def test_a_request_that_nobody_takes_comes_back_and_keeps_its_place_by_arrival_time
    older, upload = clients_of_busy_worker(2)
    body = payload(MIB)
    freeze_process(@free)
    submit(older, "older")
    submit(upload, "upload", body:)

    assert older.silent_for?(ALL_HOPS)
    thaw(@free)

    assert older.silent_for?(SEVERAL_HAND_OFFS), "Expected the request to have used up its hops"
    release

    assert_equal([@busy, @busy], [older, upload].map { |client| answerer(client) })
    assert_equal %w[holder older upload], started(3)
  end

  def test_requests_meant_for_a_worker_that_is_killed_are_run_once
    clients = clients_of_busy_worker(8)
    freeze_process(@free)
    clients.each_with_index { |client, name| submit(client, name) }
    Process.kill("KILL", @free)
    release
    clients.each { |client| answerer(client) }

    assert_equal ["holder", *"0".."7"].sort, started(9).sort
  end

  def test_a_worker_without_a_free_descriptor_loses_nothing_and_does_not_spin
    client, = clients_of_busy_worker(1, prelude: LIMIT_SWITCH)
    switch_limit(1)
    freeze_process(server.pid) # So that no successor takes the connection.
    Process.kill("TERM", @busy)
    starved = ProcessProbe.new(@free)
    before = starved.cpu_seconds

    assert submit(client, "waiter").silent_for?(SEVERAL_HAND_OFFS)
    assert_operator starved.cpu_seconds - before, :<, SEVERAL_HAND_OFFS / 4
    switch_limit(2)

    assert_equal @free, answerer(client)
  end

  def test_each_request_runs_once_while_connections_keep_moving
    clients = clients_of_busy_worker(6)
    release
    names = clients.each_index.map { |index| Array.new(40) { |round| "#{index}-#{round}" } }
    workers = clients.zip(names).map { |client, own| Thread.new { own.map { nap(client, _1) } } }.flat_map(&:value)

    assert_equal [@busy, @free].sort, workers.uniq.sort
    assert_equal ["holder", *names.flatten].sort, started(241).sort
  end

  private

  # Idle connections of one worker, whose only thread is held at the gate. The other worker is free.
  def clients_of_busy_worker(count, **options)
    serve(**options)
    @busy, @free = [0, 1].map { |index| worker(index) }
    freeze_process(@free)
    @holder, *clients = Array.new(count + 1) { connect.tap { |client| client.get("/") } }
    submit(@holder, "holder", gated: true)
    gate.await
    thaw(@free)
    clients
  end

  def switch_limit(count)
    Process.kill("WINCH", @free)
    server.await_log("limit switched", count:)
  end

  def release
    gate.open
    answerer(@holder)
  end

  def nap(client, name)
    pid, digest = client.post(route("/nap", name:), name).body.split(" ", 2)

    assert_equal fingerprint(name), digest
    Integer(pid)
  end
end
