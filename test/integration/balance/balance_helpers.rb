# frozen_string_literal: true

# For tests that watch which worker of a cluster serves what.
module BalanceHelpers
  private

  def fixture = "../integration/balance/balance_app.rb"

  def settings = { workers: 2, threads: 1 }

  def submit(client, name, gated: false, **options)
    client.send_request(options[:body] ? "POST" : "GET", route("/run", name:, gated:), **options)
  end

  # Reads a response, and returns the worker that gave it.
  def answerer(client)
    response = client.read_response

    assert_equal 200, response.status, -> { server.report }
    Integer(response.body[/\A\d+/])
  end

  # The names of the requests that have started, in order, once the log has caught up with all sent so far.
  def started(count)
    server.await_log(/^#{tag}: /, count:)
    notes.map { |note| note.split.first }
  end

  # Returns once no thread of the process runs.
  def freeze_process(pid)
    Process.kill("STOP", pid)
    server.await("#{pid} to stop") { ProcessProbe.new(pid).stopped? }
  end

  def thaw(pid) = Process.kill("CONT", pid)

  def sockets_of(pid) = ProcessProbe.new(pid).descriptors.grep(/\Asocket:/)
end
