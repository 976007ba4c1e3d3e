# frozen_string_literal: true

require_relative "pki"
require_relative "raw_client"

# A RawClient over TLS, which trusts only the tests' root. An end without close_notify raises.
class TlsClient < RawClient
  # `identity` is a Pki to show the server, and `preamble` goes in the clear before the handshake.
  def initialize(address, identity: nil, version: nil, session: nil, preamble: "", host: "localhost", **options)
    super(address, **options)
    socket.write(preamble)
    @unshaken = OpenSSL::SSL::SSLSocket.new(socket, context(identity, version))
    @unshaken.session = session if session
    @unshaken.hostname = host if host
  end

  # The session, once the handshake is done. That waits for its first use.
  def tls
    @tls ||= patiently { @unshaken.connect_nonblock(exception: false) }
  end

  def server_name = tls.peer_cert.subject.to_s.delete_prefix("/CN=")

  def write(bytes)
    bytes = bytes.byteslice((patiently { tls.write_nonblock(bytes, exception: false) })..) until bytes.empty?
    self
  end

  private

  def context(identity, version)
    OpenSSL::SSL::SSLContext.new.tap do |context|
      context.cert_store = OpenSSL::X509::Store.new.add_cert(Pki::ROOT.certificate)
      context.verify_mode = OpenSSL::SSL::VERIFY_PEER
      context.min_version = context.max_version = version if version
      context.add_certificate(identity.certificate, identity.key) if identity
    end
  end

  def fill(deadline) = patiently(deadline) { tls.read_nonblock(64 * 1024, exception: false) }&.then { @unread << _1 }

  def patiently(deadline = Deadline.new(@timeout))
    while (result = yield).is_a?(Symbol)
      socket.public_send(result, deadline.remaining) || fail_with("TLS stalled for #{deadline.seconds} s")
    end
    result
  end
end
