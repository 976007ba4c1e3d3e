# frozen_string_literal: true

# For tests of the server's side of the Rack interface. They hold on Rack 2.2 and 3.
module RackHelpers
  private

  def fixture = "rack_app"

  def settings = { environment: "production", threads: 4, early_hints: true }

  def get(path, headers: {}, **params) = connect.get(route(path, **params), headers:)

  # Every step that follows a response ran, once and in order, on the thread that called the app.
  def assert_finished(outcome)
    await_note "first finisher"

    assert_equal ["body closed", "first after_reply", "second after_reply", "second finisher: #{outcome}",
                  "first finisher: #{outcome}"], notes
  end
end
