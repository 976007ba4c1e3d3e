# frozen_string_literal: true

# For tests that watch a master and its workers, serving test/fixtures/supervised_app.rb.
module ClusterHelpers
  private

  def fixture = "supervised_app.rb"

  def settings = { workers: 2, silence_single_worker_warning: true }

  def answering_pid = Integer(connect.get("/pid").body)

  # A client whose request is running, and goes on until the gate opens.
  def hold_request = connect.send_request("GET", route("/held", gated: true)).tap { gate.await }

  def await_refusal
    server.await("the port to close") do
      connect.close
      false
    rescue Errno::ECONNREFUSED, Errno::ECONNRESET => e
      e.is_a?(Errno::ECONNREFUSED)
    end
  end
end
