# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require_relative "schedule_helpers"

# StackProf takes its samples in postponed jobs too. It comes from the Rails example's bundle.
class ProfilerTest < ServerTest
  include ScheduleHelpers

  PROFILER = <<~RUBY
    require "stackprof"
    StackProf.start(mode: :cpu, interval: 500)
    map "/samples" do
      run(lambda do |_env|
        StackProf.stop
        frames = StackProf.results[:frames].values.select { _1[:name] == "Computation#step" }
        [200, {}, [frames.sum { _1[:total_samples] }.to_s]]
      end)
    end
  RUBY

  def test_requests_step_aside_while_the_profiler_goes_on_sampling
    serve(prelude: PROFILER, **RailsExample.oncilla.except(:chdir))
    long = start("/compute", "long")
    await_aside("long")
    finish("long")
    answer(long)

    assert_lock_is_released_in_time("mutex")
    assert_operator ask("/samples"), :>, 10
  end
end
