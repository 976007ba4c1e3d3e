# frozen_string_literal: true

require "test_helper"

# A client gets the bytes that a file had when the app returned it.
class FileBodyTest < ServerTest
  parallelize_me!

  LARGE = 24 * MIB

  def setup = serve

  def test_a_scratch_file_that_the_next_request_rewrites_reaches_its_own_client
    first = slow_reader.send_request("GET", route("/export", letter: "A", size: LARGE))
    head = first.read_head

    assert_equal ["B"], letters(get("/export", letter: "B", size: LARGE).body)
    assert_equal fingerprint("A" * LARGE), fingerprint(first.read_body(head))
  end

  def test_a_file_that_its_close_rewrites_arrives_as_it_was
    [10, LARGE].each do |size|
      assert_equal fingerprint("A" * size), fingerprint(get("/export", letter: "A", afterwards: "B", size:).body)
    end
    assert_equal "small", get("/existing", path: aged("small"), afterwards: "B").body
  end

  def test_an_old_file_goes_out_from_its_own_descriptor_and_holds_no_thread
    client, head, path = paused_download

    assert_serving
    assert_equal [path], probe.descriptors.grep(/#{server.dir}/)
    assert_payload LARGE, client.read_body(head)
    server.await("the file to be closed") { probe.descriptors.none?(path) }
  end

  def test_an_old_file_may_grow_or_be_touched_or_replaced_while_it_is_sent
    client, head, path = paused_download
    File.write(path, "more", mode: "a")
    File.utime(nil, nil, path)
    File.rename(server.path("config.ru"), path)

    assert_payload LARGE, client.read_body(head)
  end

  def test_an_old_file_that_is_rewritten_while_it_is_sent_is_cut_off
    client, _, path = paused_download
    server.await("the socket to fill") { connect.get("/") && probe.descriptors.include?(path) }
    File.write(path, "B" * LARGE)
    received = client.read_to_end(allow_reset: true)

    assert_operator received.bytesize, :<, LARGE
    assert_equal fingerprint(payload(LARGE)[0, received.bytesize]), fingerprint(received)
    server.await_log("Cut off GET /existing from 127.0.0.1: its file was rewritten")
  end

  def test_an_open_file_starts_from_its_position
    path = aged("0123456789")

    assert_equal "6789", get("/seeked", path:, to: 6).body
    assert_equal "67", get("/seeked", path:, to: 6, "content-length": 2).body
    assert_equal "67", get("/seeked", path:, to: 6, "content-length": 2, wrapped: true).body
    assert_equal "789", get("/seeked", path:, to: 7, deleted: true).body
    assert_equal fingerprint(payload(LARGE)[5..]), fingerprint(get("/seeked", path: aged(payload(LARGE)), to: 5).body)
  end

  def test_the_size_of_a_file_beats_a_stale_length
    assert_equal "0123456789", get("/existing", path: aged("0123456789"), "content-length": 4).body
  end

  private

  def fixture = "file_app"

  def settings = { threads: 1, spool_dir: "spool" }

  def get(path, **params) = connect.get(route(path, **params))

  def slow_reader = connect(receive_buffer: 16 * KIB)

  def letters(text) = text.squeeze.chars

  # A file that is older than any request to come.
  def aged(bytes)
    server.write("old", bytes)
    server.path("old").tap { |path| server.await("the file to age") { Time.now - File.ctime(path) > 0.05 } }
  end

  def paused_download
    path = aged(payload(LARGE))
    client = slow_reader.send_request("GET", route("/existing", path:))
    [client, client.read_head, path]
  end
end
