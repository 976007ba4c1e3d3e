# frozen_string_literal: true

require "support/generated_rails"

# For tests that work in a copy of a generated Rails app.
module GeneratedRailsHelpers
  PUMA_LINE = 'gem "puma", "~> 8.0"'

  def after_teardown
    super
    FileUtils.rm_rf(@root) if @root
  end

  private

  def generate(rails)
    @rails = rails
    @root = File.realpath(Dir.mktmpdir("oncilla-app"))
    rails.copy_to(@root)
  end

  def path(name) = File.join(@root, name)

  def env = @rails.env(@root)

  def edit(name, old, new) = File.write(path(name), File.read(path(name)).sub(old, new))

  def edit_gemfile(old, new)
    edit("Gemfile", old, new)
    @rails.bundle.run(*AppBundle::BUNDLE, "install", "--local", env:)
  end

  # Oncilla comes first on the load path, which is the order in which it could hide Puma's files.
  def add_puma = edit_gemfile(AppBundle::ONCILLA_LINE, "#{AppBundle::ONCILLA_LINE}\n#{PUMA_LINE}")

  def start_script(script, *args, env: {}, **options)
    @server = start_server(command: [path(script)], args:, chdir: @root, env: self.env.merge(env), **options)
  end

  def get(server, target) = connect(server).get(target).body

  def assert_stops
    super

    refute_path_exists path("tmp/pids/server.pid")
  end
end
