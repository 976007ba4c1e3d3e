# frozen_string_literal: true

require "test_helper"
require_relative "h2_helpers"

# What one connection may take.
class H2LimitsTest < ServerTest
  include H2Helpers

  parallelize_me!

  # A field that enters HPACK's table, and the byte that then stands for it.
  LARGE_FIELD = "\x40".b + H2Client.text("a") + H2Client.text("b" * 4000)
  AGAIN = "\xBE".b

  def test_it_leaves_a_thread_for_others_even_after_resets
    serve
    client = h2
    ids = Array.new(6) { client.start(route("/noted", gated: true)) }
    gate.await(2)
    ids.first(3).each { client.reset(_1).sync }

    assert_equal ["hello", 2], [h2.get("/").body, notes.size]
    5.times { gate.open }

    assert_equal([200, 200, 200], ids.last(3).map { client.answer(_1).status })
    assert_equal 5, notes.size
  end

  def test_streams_do_not_count_against_that_share
    client = h2
    Array.new(5) { client.start(route("/events")) }.each { |id| client.answer(id, &:status) }

    assert_equal "hello", client.get("/").body
  end

  def test_nor_does_a_finished_response_whose_window_is_shut
    serve(http2_thread_limit: 1)
    client = h2(window: 0)
    client.answer(client.start(route("/bytes", size: 20 * MIB)), &:status)

    assert_equal 200, client.answer(client.start("/"), &:status).status
  end

  def test_a_trusted_proxy_may_take_every_thread
    serve(trusted_proxies: "127.0.0.1")
    client = h2
    ids = Array.new(3) { client.start(route("/noted", gated: true)) }
    gate.await(3)
    3.times { gate.open }

    assert_equal([200] * 3, ids.map { client.answer(_1).status })
  end

  def test_a_request_that_waits_for_its_share_is_shed_in_time
    serve(http2_thread_limit: 1, queue_timeout: 2)
    client = h2.tap { _1.start(route("/noted", gated: true)) }

    assert_equal 503, client.get("/").status
  end

  def test_streams_beyond_the_limit_are_refused
    serve(http2_stream_limit: 2)
    client = h2
    2.times { client.start("/", verb: "POST", open: true) }

    assert_equal :refused, client.get("/").ending
  end

  def test_heads_are_counted_as_decoded_each_and_together
    serve(head_limit: "64KiB", http2_head_limit: "100KiB")
    client = h2

    assert_equal 431, client.get("/", more: LARGE_FIELD + (AGAIN * 1500)).status
    client.start("/", verb: "POST", open: true, more: AGAIN * 15)

    assert_equal [503, 200], [client.get("/", more: AGAIN * 15).status, client.get("/").status]
  end

  FLOODS = {
    pings: ->(_) { H2Client.frame(:ping, 0, "8 bytes.") },
    settings: ->(_) { H2Client.frame(:settings, 0) },
    empty_data: ->(_) { H2Client.frame(:data, 1) },
    priorities: ->(id) { H2Client.frame(:priority, id, "\0" * 5) },
    resets: lambda do |id|
      H2Client.frame(:headers, id, H2Client.block(H2Client.fields("/")), 4) + H2Client.frame(:reset, id, "\0\0\0\x08")
    end,
    refused_streams: ->(id) { H2Client.frame(:headers, id, H2Client.block(H2Client.fields("/")), 5) }
  }.freeze

  FLOODS.each do |name, frames|
    define_method(:"test_a_flood_of_#{name}_ends_the_connection") do
      serve(http2_frame_limit: 50, http2_stream_limit: 2)
      client = h2.tap { _1.start("/", verb: "POST", open: true) }

      assert_equal :calm, client.write(Array.new(90) { frames.call(client.next_id) }.join).await_goaway.last
      server.await_log(/more frames than http2_frame_limit/)
    end
  end

  def test_answered_requests_are_no_flood
    serve(http2_frame_limit: 10)
    client = h2

    assert_equal ["hello"], Array.new(50) { client.sync.get("/").body }.uniq
  end

  def test_a_head_must_end_soon_and_in_few_frames
    serve(first_data_timeout: 1)
    unfinished = H2Client.frame(:headers, 1, H2Client.block(H2Client.fields("/")))

    assert_equal :calm, h2.write(unfinished + (H2Client.frame(:continuation, 1) * 20)).await_goaway.last
    server.await_log(/Closed an HTTP.2 connection .* CONTINUATION/)

    assert_equal :calm, h2.write(unfinished).await_goaway.last
  end

  def test_a_window_that_never_opens_frees_the_app
    serve(write_timeout: 0.3)

    assert_equal [200, "", :cancel], outcome(h2(window: 0).get(route("/endless")))
    server.await_log(/stopped by Oncilla::ClientDisconnected/)
  end

  def test_an_idle_connection_is_told_to_go
    serve(persistent_timeout: 0.2)
    client = h2.tap { _1.get("/") }

    assert_equal [1, :none], client.await_goaway
    assert_closed client
  end
end
