# frozen_string_literal: true

require_relative "fixture_talk"
require_relative "process_probe"
require_relative "server_process"

# The base of black-box tests. It ends the servers and closes the clients that a test makes.
#
# A class describes its usual server in `fixture` or `rackup`, `settings` and `launch_options`. The mixins named
# *Helpers do that for one area of the tests, and add what its tests share.
class ServerTest < Minitest::Test
  include FixtureTalk

  KIB = 1024
  MIB = 1024 * KIB
  FIXTURES = File.expand_path("../fixtures", __dir__)
  LAUNCH_OPTIONS = %i[rackup files command binds args env chdir out err rlimit_nofile].freeze
  GVL_EVENTS = RUBY_VERSION >= "3.2"

  SHARED_SERVERS = {} # rubocop:disable Style/MutableConstant
  SHARED_LOCK = Mutex.new
  private_constant :SHARED_SERVERS, :SHARED_LOCK

  Minitest.after_run { SHARED_SERVERS.each_value(&:cleanup) }

  def before_setup
    super
    @own_servers = []
    @clients = []
  end

  def after_teardown
    @gate&.close
    @clients.each(&:close)
    @own_servers.each(&:cleanup)
    super
  end

  private

  # `fixture` is a file in test/fixtures that defines APP.
  def rackup = "require #{File.expand_path(fixture, FIXTURES).dump}\nrun APP\n"

  def settings = {}

  def launch_options = {}

  def config_file = "config/oncilla.rb"

  # The test's own server once it has called `serve`, and otherwise one that is shared.
  def server = @server ||= shared_server(**server_options)

  # Starts the class's usual server for this test alone. Takes the arguments of `server_options`.
  def serve(...) = launch(...).tap { await_serving }

  # The same, without waiting for it.
  def launch(...) = @server = spawn_server(**server_options(...))

  def await_serving = server.await_ready

  # `config` is more Ruby for the config file, and `prelude` runs before the app loads. The keywords in LAUNCH_OPTIONS
  # go to ServerProcess.new, and the others are settings.
  def server_options(config = nil, prelude: nil, **options)
    lines = settings.merge(options.except(*LAUNCH_OPTIONS)).compact.map { |name, value| "#{name} #{value.inspect}\n" }
    files = { config_file => "#{lines.join}#{config}", "spool/.keep" => "", **launch_options.fetch(:files, {}),
              **options.fetch(:files, {}) }
    source = [prelude, options.fetch(:rackup) { rackup }].compact.join("\n")
    { **launch_options, **options.slice(*LAUNCH_OPTIONS), rackup: source, files: }
  end

  # Any process for this test alone, which may never get ready. Takes the options of ServerProcess.new.
  def spawn_server(**options) = ServerProcess.new(**options).tap { |server| @own_servers << server }

  # The same, once it is ready.
  def start_server(**options) = spawn_server(**options).await_ready

  # A ready server that lasts for the whole run, shared by all tests that ask with equal options.
  def shared_server(**options)
    SHARED_LOCK.synchronize { SHARED_SERVERS[options] ||= ServerProcess.new(**options) }.await_ready
  end

  def connect(to = server, address = to.url, **options)
    to.connect(address, **options).tap { |client| @clients << client }
  end

  # One request, on a connection of its own.
  def once(address, verb, target)
    client = server.connect(address)
    client.request(verb, target)
  ensure
    client&.close
  end

  def free_port = TCPServer.open("127.0.0.1", 0) { |socket| socket.addr[1] }

  # Returns the exit status, once the logs are complete. Idle clients would delay it.
  def stop(signal = "INT")
    @clients.each(&:close)
    server.signal(signal)
    server.await_exit
  end

  # Waits for the log to show the pattern once more than it did before the block.
  def expecting(pattern, timeout: 60)
    count = server.log.scan(pattern).size + 1
    yield
    server.await_log(pattern, count:, timeout:)
  end

  # Waits for the given boot at this index, counting from 1, and returns that worker's pid.
  def worker(index, boot: 1) = Integer(server.await_log(/Worker #{index} \(pid (\d+)\) booted/, count: boot)[1])

  def probe = ProcessProbe.new(server.pid)

  def children = probe.children

  def procfs(name) = ExpectedSkips::LINUX ? File.binread("/proc/#{name}") : skip("this test needs /proc")

  def spool_files = probe.descriptors.grep(%r{\A#{Regexp.escape(server.path("spool"))}/})

  def ended?(pid) = ProcessProbe.new(Integer(pid)).ended?

  def await_end(pid) = server.await("process #{pid} to end") { ended?(pid) }

  def await_collection(pid) = server.await("process #{pid} to be collected") { ProcessProbe.new(pid).collected? }

  def assert_stops
    server.signal("INT")

    assert_predicate server.await_exit, :success?, server.report
  end

  # The server closes the connection cleanly, and sends nothing more first.
  def assert_closed(client) = assert_equal("", client.read_to_end, "Expected a close and no more bytes")
end
