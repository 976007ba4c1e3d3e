# frozen_string_literal: true

# The Rails example, with streams that one request feeds. Each server gets the way that suits it.

require_relative "../../examples/rails/config/application"

Rails.application.config.active_support.isolation_level = :fiber if defined?(Falcon)
Rails.application.initialize!

event = "data: news\n\n"
subscribers = []

subscribe = lambda do |stream|
  next subscribers << stream unless Fiber.scheduler

  subscribers << (queue = Queue.new)
  loop { stream.write(queue.pop).then { stream.flush } }
end

run(lambda do |env|
  case env["PATH_INFO"]
  when "/subscribe" then [200, { "content-type" => "text/event-stream" }, subscribe]
  when "/broadcast"
    subscribers.each { |one| one.is_a?(Queue) ? one << event : one.write_nonblock(event) }
    [200, {}, [subscribers.size.to_s]]
  else Rails.application.call(env)
  end
end)
