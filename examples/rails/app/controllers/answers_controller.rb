# frozen_string_literal: true

# Streams the answer to a chat's `prompt`, a token every `ms` milliseconds.
class AnswersController < ApiController
  include ActionController::Live

  def show
    prompt = params.require(:prompt).to_s.first(Parrot::LONGEST_PROMPT)
    parrot = Parrot.new(pause: integer_param(:ms, default: 150, within: 0..10_000) / 1000.0)

    response.headers["Content-Type"] = "text/event-stream"
    send_answer(SSE.new(response.stream), parrot, prompt)
  end

  private

  def send_answer(events, parrot, prompt)
    parrot.answer(prompt) { |token| events.write({ token: }, event: "token") }
    events.write({}, event: "done")
  rescue ClientDisconnected, IOError
    logger.info "The client left the chat"
  ensure
    events.close
  end
end
