# frozen_string_literal: true

# Compiles the C with clang, for arm64 and against musl, and runs the C tests on each.
# `bin/setup platforms` installs the tools.

require_relative "support/c_build"

compilers = { "clang" => "clang", "arm64" => "aarch64-linux-gnu-gcc", "musl" => "musl-gcc" }
emulators = { "arm64" => "qemu-aarch64" }

# Debian's toolchains for arm64 and musl have no OpenSSL, nghttp2 or Ruby. The host's headers stand in, and the code
# that needs them is compiled but not run. Linking to only those keeps the host's C library out of reach.
borrowed = "tmp/build/c/borrowed"
directory "#{borrowed}/openssl" do |task|
  mkdir_p task.name, verbose: false
  ln_sf Dir["/usr/include/{,*-linux-gnu/}openssl/*.h"], task.name, verbose: false
end
file("#{borrowed}/nghttp2" => "#{borrowed}/openssl") { ln_sf "/usr/include/nghttp2", borrowed, verbose: false }

ruby_headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").flat_map { |dir| ["-isystem", dir] }
extension_flags = %W[-O2 -DONC_OPENSSL -DONC_NGHTTP2 -idirafter #{borrowed} -idirafter rakelib/support] + ruby_headers

needs_library = ->(path) { File.binread(path).match?(%r{ONC_OPENSSL|<openssl/|<nghttp2/|"support/identity.h"}) }
tests, harness = %w[test/c/*_test.c test/c/support/*.c].map { |pattern| Dir[pattern].reject(&needs_library) }

compilers.each do |name, compiler|
  plain = CBuild.new(name, compiler, %w[-O2])
  extension = CBuild.new("#{name}-extension", compiler, extension_flags)
  objects = CBuild::CORE.map { |source| plain.object(source) } +
            (CBuild::CORE.select(&needs_library) + CBuild::BINDING).map { |source| extension.object(source) }
  programs = tests.map { |source| plain.program([source, *CBuild::CORE, *harness], "-static", "-lm") }

  multitask("platforms:compile:#{name}" => objects) { puts "#{name}: no warnings" }
  task "platforms:compile" => ["#{borrowed}/nghttp2", "platforms:compile:#{name}"]

  task "platforms:test:#{name}" => programs do
    failed = programs.map(&:name).reject { |program| sh(*emulators[name], program) { |ok| ok } }
    abort "Failed: #{failed.join(", ")}" unless failed.empty?
  end
end

desc "Compile the core and the binding with clang, for arm64 and against musl"
task "platforms:compile"

desc "Run the C tests that need neither OpenSSL nor nghttp2 on each of those, with arm64 emulated"
task "platforms:test" => compilers.keys.map { |name| "platforms:test:#{name}" }
