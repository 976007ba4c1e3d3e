# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# rack.input, whose behaviour is the same when the body is in a file.
class RackInputTest < ServerTest
  include RackHelpers

  SIZES = { memory: 10, a_file: 4 * MIB }.freeze

  def test_an_absent_body_reads_as_empty
    assert_equal [nil, "", nil, nil, "", nil, "", "", nil, nil], get("/read_in_steps").json
  end

  SIZES.each do |place, size|
    define_method(:"test_reads_from_#{place}_follow_io") do
      rest = "z" * size

      assert_equal ["ab\n", "", "cd", "ef", "ef", "g\n", rest, "", nil, nil],
                   connect.post("/read_in_steps", "ab\ncdefg\n#{rest}").json
    end

    define_method(:"test_each_yields_binary_lines_from_#{place}") do
      assert_equal [[3, "ASCII-8BIT"], [size, "ASCII-8BIT"]], connect.post("/lines", "é\n#{"z" * size}").json
    end

    define_method(:"test_input_in_#{place}_rewinds") do
      assert_equal [size, true], connect.post("/read_twice?lint=never", payload(size)).json
    end

    define_method(:"test_input_in_#{place}_can_be_read_while_the_response_is_sent") do
      assert_payload size, connect.get("/read_late", body: payload(size)).body
    end

    define_method(:"test_closing_input_in_#{place}_does_not_affect_the_next_request") do
      client = connect

      assert_answer 200, "closed", client.post("/close_input?lint=3", payload(size))
      assert_answer 200, fingerprint("next"), client.post("/fingerprint", "next")
    end
  end

  def test_closing_an_absent_body_does_not_affect_the_next_request
    client = connect

    assert_answer 200, "closed", client.get("/close_input?lint=3")
    assert_answer 200, fingerprint(""), client.get("/fingerprint")
  end
end
