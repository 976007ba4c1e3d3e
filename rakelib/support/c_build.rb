# frozen_string_literal: true

require "rake"

# One way of compiling the C sources without mkmf, in a folder of its own. Any warning is an error.
class CBuild
  include Rake::DSL

  FLAGS = %w[-std=c11 -D_GNU_SOURCE -pthread -Iext/oncilla -Itest/c -Werror -Wall -Wextra -Wpedantic -Wshadow
             -Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith -Wwrite-strings -Wformat=2 -Wundef -Wvla].freeze
  BINDING = Dir["ext/oncilla/ruby/*.c"].freeze
  CORE = (Dir["ext/oncilla/*/*.c"] - BINDING).freeze
  HEADERS = Dir["{ext/oncilla,test}/**/*.h"].freeze

  def self.sanitizing(names) = %W[-g -O1 -fno-omit-frame-pointer -fsanitize=#{names} -fno-sanitize-recover=all]

  def initialize(name, compiler, flags)
    @name = name
    @command = [*compiler, *FLAGS, *flags]
    @objects = {}
  end

  # The task that compiles one file. A change to any rake file may be one to the flags.
  def object(source)
    @objects[source] ||= file(path(source.ext(".o")) => [source, *HEADERS, __FILE__, *Dir["rakelib/*.rake"]]) do |task|
      mkdir_p File.dirname(task.name), verbose: false
      run("#{source} does not compile", "-c", source, "-o", task.name)
    end
  end

  # The task that links these files into a program, which is named after the first. That one can stand in for a
  # function of the C library by defining __wrap_NAME.
  def program(sources, *link_flags, objects: [])
    multitask(path(sources.first.pathmap("%n")) => sources.map { |source| object(source) } + objects) do |task|
      wraps = File.binread(sources.first).scan(/__wrap_(\w+)/).flatten.uniq.map { |name| "-Wl,--wrap=#{name}" }
      run("#{sources.first} does not link", *task.prerequisites, *wraps, *link_flags, "-o", task.name)
    end
  end

  private

  def path(name) = "tmp/build/c/#{@name}/#{name}"

  def run(failure, *arguments)
    built = system(*@command, *arguments)
    abort "Could not run #{@command.first}. CONTRIBUTING.md says how to install it." if built.nil?
    abort "#{failure} (#{@name})" unless built
  end
end
