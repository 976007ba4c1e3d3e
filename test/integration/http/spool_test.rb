# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Bodies and pending output move to unlinked files, and the server copes when they cannot.
class SpoolTest < ServerTest
  include HttpHelpers

  def test_uploads_on_either_side_of_the_threshold_arrive_whole
    client = connect
    [0, 1, (64 * KIB) - 1, 64 * KIB, (64 * KIB) + 1, 3 * MIB].map { |size| payload(size) }.each do |body|
      assert_answer 200, fingerprint(body), client.post("/fingerprint", body)
      assert_answer 200, fingerprint(body), client.write(chunked_head("/fingerprint") + chunks(body)).read_response
    end
  end

  def test_a_large_upload_is_kept_in_an_unlinked_file_until_it_is_answered
    serve
    client = begin_upload
    await_spool_files 1

    assert_equal [".keep"], Dir.children(server.path("spool"))
    assert_answer 200, fingerprint("a" * (MIB + 1)), client.write("a").read_response
    await_spool_files 0
  end

  def test_a_large_upload_stays_out_of_memory
    serve

    assert_serving
    before = probe.peak_resident_bytes
    client = connect.write(post_head("/fingerprint", "Content-Length" => 96 * MIB))
    96.times { client.write("a" * MIB) }

    assert_match(/\A#{96 * MIB} /o, client.read_response.body)
    assert_operator probe.peak_resident_bytes - before, :<, 20 * MIB
  end

  def test_clients_that_leave_give_their_files_and_their_room_back
    serve spool_disk_limit: LARGE + (2 * MIB), spool_memory_limit: MIB
    3.times do
      clients = [begin_upload, slow_reader.send_request("GET", route("/whole", size: LARGE)).tap(&:read_head)]
      await_spool_files 2
      clients.each(&:reset)
      await_spool_files 0
    end

    assert_upload_fits LARGE
  end

  def test_an_upload_past_both_limits_gets_503_and_frees_its_room
    serve spool_disk_limit: 2 * MIB, spool_memory_limit: MIB, threads: 1

    assert_no_room
    3.times do
      assert_upload_fits 3 * MIB / 2
      assert_serving # The app keeps an upload for a moment after its answer.
    end
  end

  def test_output_past_both_limits_waits_for_the_client
    serve spool_disk_limit: 2 * MIB, spool_memory_limit: MIB

    assert_output_waits
  end

  def test_a_missing_folder_leaves_memory
    serve spool_dir: "missing", spool_memory_limit: 2 * MIB

    assert_falls_back_to_memory
  end

  def test_a_read_only_folder_leaves_memory
    # Permissions bind root only without this capability.
    confined = Process.euid.zero? ? %w[setpriv --bounding-set=-dac_override --inh-caps=-dac_override] : []
    serve spool_memory_limit: 2 * MIB, prelude: "File.chmod(0o555, 'spool')",
          command: confined + ServerProcess::ONCILLA, binds: [ServerProcess::LOOPBACK]

    assert_falls_back_to_memory
  ensure
    File.chmod(0o755, server.path("spool"))
  end

  def test_a_folder_that_fills_up_midway_loses_no_bytes
    serve spool_memory_limit: 2 * MIB, prelude: "trap('XFSZ', 'IGNORE'); Process.setrlimit(:FSIZE, 300_000)"

    assert_no_room
    assert_output_waits
  end

  def test_a_folder_that_comes_back_is_used_again
    serve spool_dir: "late", spool_memory_limit: MIB

    assert_no_room
    Dir.mkdir(server.path("late"))

    assert_upload_fits 4 * MIB
  end

  private

  def settings = super.merge(spool_threshold: 64 * KIB)

  def chunks(body) = [*body.scan(/.{1,5000}/mn), ""].map { |piece| chunk(piece) }.join

  # All but the last byte.
  def begin_upload = connect.write(post_head("/fingerprint", "Content-Length" => MIB + 1) + ("a" * MIB))

  def await_spool_files(count) = server.await("#{count} spool file(s)") { spool_files.size == count }

  def assert_upload_fits(size)
    assert_answer(200, fingerprint(payload(size)), connect.post("/fingerprint", payload(size)))
  end

  def assert_no_room = assert_refused(connect.send_request("POST", "/", body: payload(8 * MIB)), 503, "spool_dir")

  def assert_output_waits
    %w[/whole /pieces].each { |path| assert_payload LARGE, slow_reader.get(route(path, size: LARGE)).body }
  end

  def assert_falls_back_to_memory
    3.times { assert_upload_fits MIB }

    assert_no_room
    assert_output_waits
  end
end
