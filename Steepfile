# frozen_string_literal: true

# sig/vendor holds the few signatures that we need from other gems, so checking needs no network.
target :lib do
  check "lib"
  signature "sig"

  library "csv", "date", "digest", "erb", "etc", "fileutils", "io-console", "ipaddr", "json", "net-http", "open3",
          "openssl", "optparse", "pathname", "shellwords", "socket", "stringio", "tempfile", "time", "timeout",
          "tmpdir", "uri", "yaml", "zlib"

  configure_code_diagnostics(Steep::Diagnostic::Ruby.strict)
end
