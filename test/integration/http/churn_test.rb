# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Clients that leave at random moments, beside clients that check every byte.
class ChurnTest < ServerTest
  include HttpHelpers

  ROUNDS = 150

  def test_clients_that_leave_harm_no_others_and_leave_nothing_behind
    serve threads: 3, spool_threshold: 16 * KIB, stream_buffer_limit: 128 * KIB
    descriptors = probe.descriptors.size
    leavers = Array.new(3) { |seed| Thread.new(Random.new(seed)) { |random| ROUNDS.times { leave_early(random) } } }
    client = connect
    random = Random.new(3)
    ROUNDS.times { check_an_exchange(client, random) }
    leavers.each(&:join)
    client.close

    server.await("#{descriptors} descriptors") { probe.descriptors.size <= descriptors }

    refute_match(/^Error/, server.log)
  end

  private

  def requests
    @requests ||= [
      RawClient.request("POST", "/echo", body: payload(40 * KIB)),
      chunked_head("/echo") + (chunk(payload(9 * KIB)) * 3) + chunk(""),
      *["/", "/stream", route("/whole", size: 300 * KIB), route("/pieces", size: 512 * KIB),
        route("/file", path: __FILE__)].map { |target| RawClient.request("GET", target) }
    ]
  end

  def leave_early(random)
    bytes = requests.sample(2, random:).join
    whole = random.rand(2).zero?
    client = slow_reader.write(whole ? bytes : bytes.byteslice(0, random.rand(bytes.bytesize)))
    client.read_head if whole && random.rand(2).zero?
    client.public_send(%i[close reset].sample(random:))
  end

  def check_an_exchange(client, random)
    body = random.bytes(random.rand(64 * KIB))

    assert_equal fingerprint(body), fingerprint(client.post("/echo", body).body)
    assert_payload 192 * KIB, client.get(route("/pieces", size: 192 * KIB)).body
  end
end
