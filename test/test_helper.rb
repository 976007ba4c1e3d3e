# frozen_string_literal: true

# Loaded first by every test: the load path, Minitest and the shared support classes.

PROJECT_ROOT = File.expand_path("..", __dir__)
$LOAD_PATH.unshift(File.join(PROJECT_ROOT, "lib"))

require "minitest/autorun"

require_relative "support/deadline"
require_relative "support/curl"
require_relative "support/expected_skips"
require_relative "support/raw_client"
require_relative "support/sanitizers"
require_relative "support/server_test"

# Parallel tests spend their time waiting for timeouts, so more of them fit than there are cores.
Minitest.parallel_executor = Minitest::Parallel::Executor.new(Integer(ENV.fetch("MT_CPU", 4)))

# Under nohup, the servers would inherit an ignored HUP, and rightly keep ignoring it. A handler is not inherited.
Signal.trap("HUP", "DEFAULT").then { |former| Signal.trap("HUP") { nil } if former == "IGNORE" }
