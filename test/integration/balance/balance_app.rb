# frozen_string_literal: true

require_relative "../../fixtures/fixture_app"

# Says which worker runs each request.
class BalanceApp < FixtureApp
  # Notes the request's name and its worker as it starts. Answers with the worker and the body's fingerprint.
  def run
    note "#{params.fetch("name")} #{Process.pid}"
    wait_at_gate
    text("#{Process.pid} #{fingerprint.last.first}")
  end

  def body_wait = text("#{Process.pid} #{env["puma.request_body_wait"]}")

  def nap
    sleep 0.003
    run
  end
end

APP = BalanceApp
