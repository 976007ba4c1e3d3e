# frozen_string_literal: true

# Gives the Gemfile that evaluates this the pins of the running Ruby, and a lock file such as Gemfile.3.4.lock.
#
# Each Ruby has other gem versions, so with a single lock file a checkout would work only on the Ruby that installed
# last. Bundler has no setting for the lock file's name before version 4.

require @gemfile.dirname.join("pins").to_s # On Ruby 3.1, Bundler leaves __dir__ relative.

@lockfile = path = Pathname("#{Bundler.default_gemfile}.#{RUBY_VERSION[/\d+\.\d+/]}.lock")

Bundler::SharedHelpers.singleton_class.prepend(Module.new { define_method(:default_lockfile) { path } })

# This runs after the Gemfile's last line, so a gem that it names keeps its group and its options.
extend(Module.new do
  define_method(:to_definition) do |_default, unlock|
    Pins.read(Pins.name_of(Bundler.default_gemfile)).each do |name, version|
      named = dependencies.find { |dependency| dependency.name == name }
      next gem(name, version, require: false) unless named

      named.requirement.concat([version]) # rubocop:disable Style/ConcatArrayLiterals
    end
    super(path, unlock)
  end
end)
