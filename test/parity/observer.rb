# frozen_string_literal: true

require "digest"

# Describes a response as a Hash, without what no client acts on: the reason, the version, the date, and the case and
# order of field names.
class Observer
  UNCOMPARED = %w[date connection x-request-id x-runtime].freeze

  def initialize(client)
    @client = client
  end

  # Sends the bytes, reads the response, and then tries the connection again.
  def exchange(request)
    @client.write(request)
    seen = response(head: request.start_with?("HEAD "))
    seen.merge(reusable: seen[:body] != :garbled && reusable?)
  end

  # Header names are Strings, and other keys Symbols.
  def response(head: false)
    interim = []
    while (answer = until_closed { @client.read_head }) && [100, 103].include?(answer.status)
      interim << [answer.status, fields(answer)]
    end
    return { status: :none } unless answer

    { status: answer.status, interim:, **fields(answer), body: head ? "" : body(answer) }
  end

  def body(answer)
    return @client.read_to_end if answer.status == 101
    return "" if answer.bodiless?

    bytes = until_closed { @client.read_body(answer) } or return :cut
    bytes.bytesize > 1024 ? "#{bytes.bytesize} bytes, MD5 #{Digest::MD5.hexdigest(bytes)}" : bytes
  rescue Minitest::Assertion => e
    e.message.start_with?("malformed chunk") ? :garbled : raise
  end

  # Stray bytes after a response fail the test here.
  def reusable? = until_closed { @client.get("/hello").body } == "hello"

  private

  def fields(answer) = (answer.fields.map { _1.first.downcase } - UNCOMPARED).to_h { [_1, answer.values(_1)] }

  def until_closed
    yield
  rescue Errno::ECONNRESET, Errno::EPIPE
    nil
  rescue Minitest::Assertion => e
    raise unless e.message.start_with?("closed before")
  end
end
