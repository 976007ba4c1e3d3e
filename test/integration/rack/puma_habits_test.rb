# frozen_string_literal: true

require "test_helper"

# What apps do because Puma lets them.
class PumaHabitsTest < ServerTest
  parallelize_me!

  def test_to_ary_may_give_an_enumerator
    assert_answer 200, "a,b", connect.get("/enumerating")
  end

  def test_a_body_with_a_length_is_not_closed_before_it_is_read
    assert_answer 200, "open", connect.get("/closing_to_ary")
  end

  def test_callbacks_can_read_an_input_of_any_size_after_any_body
    [7, 2 * MIB].product([nil, true]).each.with_index(1) do |(size, callable), count|
      connect.post(route("/answer_first", callable:), "a" * size)
      await_note("finisher", count:)

      assert_equal ["after_reply read #{size}", "finisher read #{size}"], notes.last(2)
    end
  end

  def test_a_thread_can_read_a_small_input_after_the_request
    client = connect.tap { _1.post(route("/read_later", gated: true), "payload") }
    client.get("/")
    gate.open

    assert await_note("later read payload")
  end

  def test_an_empty_input_has_a_position
    assert_answer 200, "[0, 0]", connect.get("/position")
  end

  def test_a_silent_stream_can_learn_that_its_client_has_closed
    client = connect.send_request("GET", route("/until_closed"))
    client.read_until("closed: false")
    client.close

    assert await_note("closed: true")
  end

  def test_status_minus_one_leaves_the_socket_to_the_app
    client = connect.send_request("GET", route("/asynchronous", gated: true))
    gate.open

    assert_equal "by hand", client.read_to_end
  end

  def test_the_current_server_is_known_on_app_threads_alone
    assert_answer 200, "[3, false, nil]", connect.get("/current_server")
  end

  private

  def fixture = "puma_habits_app"

  def settings = { threads: 3 }
end
