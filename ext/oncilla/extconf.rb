# frozen_string_literal: true

# Writes the Makefile for the native core.
require "mkmf"

# rubocop:disable Style/GlobalVars -- mkmf takes its input this way
sources = Dir.glob("*/*.c", base: __dir__)
$srcs = sources.map { |path| File.basename(path) }
$VPATH.concat(sources.map { |path| "$(srcdir)/#{File.dirname(path)}" }.uniq)

$defs << "-D_GNU_SOURCE" << "-D_DARWIN_C_SOURCE" << "-D_FILE_OFFSET_BITS=64"
# Ruby's own headers have unused parameters.
append_cflags(["-std=c11", "-pthread", "-fvisibility=hidden", "-Wall -Wextra -Wno-unused-parameter"])

# Looks where the user, Ruby's own build or pkg-config says, and last in Homebrew, which a Mac's compiler does not
# search. Two OpenSSLs in one process clash, and mkmf knows the --with-openssl-dir that Ruby was built with.
def locate(name, package:, formula:)
  return if dir_config(name).any? || pkg_config(package)

  keg = File.join(ENV.fetch("HOMEBREW_PREFIX", "/opt/homebrew"), "opt", formula)
  dir_config(formula, keg) if File.directory?(keg)
end

if enable_config("openssl", true)
  locate("openssl", package: "openssl", formula: "openssl@3")
  found = have_header("openssl/ssl.h") && have_library("crypto") && have_library("ssl", "SSL_CTX_set_ciphersuites")
  $defs << "-DONC_OPENSSL" if found
end

# Distributions patch old versions, so this asks for the limit on CONTINUATION frames and not for a version.
if enable_config("http2", true)
  locate("nghttp2", package: "libnghttp2", formula: "libnghttp2")
  needed = %w[nghttp2_option_set_max_continuations nghttp2_session_change_extpri_stream_priority]
  found = have_library("nghttp2") && needed.all? { |function| have_func(function, "nghttp2/nghttp2.h") }
  $defs << "-DONC_NGHTTP2" if found
end

# Only now, since mkmf's own probes have warnings.
$CFLAGS << " -Werror" if ENV["ONCILLA_WERROR"]
# rubocop:enable Style/GlobalVars

# One folder per Ruby version lets several Rubies share a checkout.
create_makefile("oncilla/#{RbConfig::CONFIG["ruby_version"]}/oncilla")

headers = Dir.glob("*/*.h", base: __dir__).map { |path| "$(srcdir)/#{path}" }
File.write("Makefile", "\n$(OBJS): #{headers.join(" ")}\n", mode: "a")
