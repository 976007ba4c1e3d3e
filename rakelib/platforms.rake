# frozen_string_literal: true

# Compiles the C with clang, for arm64 and against musl, and runs the C tests on each. Builds it for macOS and FreeBSD.
# `bin/setup platforms` installs the tools.

require_relative "support/c_build"
require_relative "support/tool"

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

# Ruby's headers are this host's, and ask for a header that FreeBSD has no need of.
task("platforms:zig" => "#{borrowed}/nghttp2") do
  File.write("#{borrowed}/alloca.h", "#include <stdlib.h>\n")
  Tool.put_on_path("zig")
end

# A Ruby finds its own symbols and the libraries' as it loads the extension, so only a program of the core shows that
# the system has every function.
{
  "macos" => %w[aarch64-macos.11.0 -Wl,-undefined,dynamic_lookup], "freebsd" => %w[x86_64-freebsd]
}.each do |name, (target, *link_flags)|
  zig = %W[zig cc -target #{target} -D_DARWIN_C_SOURCE -fPIC]
  plain = CBuild.new(name, zig, %w[-O1])
  extension = CBuild.new("#{name}-extension", zig, extension_flags + %w[-DHAVE_STRLCAT -DHAVE_STRLCPY])
  with_libraries, alone = CBuild::CORE.partition(&needs_library)
  objects = alone.map { |source| plain.object(source) }
  library = extension.program(CBuild::BINDING + with_libraries, "-shared", *link_flags, objects:)
  program = plain.program(["test/c/engine_test.c", *CBuild::CORE, *harness], "-lm")

  task("platforms:compile:#{name}" => ["platforms:zig", library, program]) { puts "#{name}: no warnings, and linked" }
  task "platforms:compile" => "platforms:compile:#{name}"
end

desc "Compile the core and the binding with clang, for arm64, against musl, and for macOS and FreeBSD"
task "platforms:compile"

desc "Run the C tests that need neither OpenSSL nor nghttp2 on each of those, with arm64 emulated"
task "platforms:test" => compilers.keys.map { |name| "platforms:test:#{name}" }
