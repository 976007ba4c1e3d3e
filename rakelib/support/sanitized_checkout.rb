# frozen_string_literal: true

require_relative "checkout"

# A copy of the checkout whose extension is built under sanitizers.
class SanitizedCheckout < Checkout
  FLAGS = %w[-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -O1 -g
             -fno-omit-frame-pointer].freeze
  # Ruby raises with __builtin_longjmp, which the runtime cannot see, so the frames that it leaves would stay
  # poisoned. It only ever leaves those of the binding, and so only they go without stack checks.
  BINDING_FLAGS = ["--param=asan-stack=0", "--param=asan-instrument-allocas=0",
                   "-include", File.expand_path("sanitized.h", __dir__)].freeze
  # As a shared library beside the other runtime, this one ignores log_path.
  LINK_FLAGS = %w[-static-libubsan -Wl,--exclude-libs,ALL].freeze

  OPTIONS = [
    "detect_stack_use_after_return=0",                    # The collector would not find objects on a fake stack.
    "detect_leaks=0",                                     # Ruby frees little as it exits.
    "handle_segv=0", "handle_sigbus=0", "use_sigaltstack=0", # Ruby needs these for stack overflows and compaction.
    "allocator_may_return_null=1",
    "malloc_context_size=12"
  ].join(":")

  def initialize = super("sanitized")

  # Fails if a test does, or if any process has written a report.
  def check(files)
    build(rules)
    rm_rf path("reports"), verbose: false
    mkdir_p path("reports"), verbose: false
    passed = test(files, variables)
    reports = Dir[path("reports/*")].each { |report| warn "--- #{report}", File.read(report) }
    abort "Failed: #{reports.size} report(s) in #{path("reports")}" if reports.any?
    abort "Failed: tests under sanitizers" unless passed
  end

  private

  def rules = <<~MAKE
    CFLAGS += #{FLAGS.join(" ")}
    DLDFLAGS += #{(FLAGS + LINK_FLAGS).join(" ")}
    #{FileList["ext/oncilla/ruby/*.c"].pathmap("%n.o")}: CFLAGS += #{BINDING_FLAGS.shelljoin}
  MAKE

  def runtime
    library = IO.popen([*RbConfig::CONFIG["CC"].shellsplit, "-print-file-name=libasan.so"], &:read).chomp
    abort "These tests need a Ruby that builds with GCC, and its libasan." unless File.exist?(library)
    File.realpath(library)
  end

  # Ruby's own crash reports count too.
  def variables
    { "LD_PRELOAD" => runtime, "ASAN_OPTIONS" => "log_path=#{path("reports/report")}:#{OPTIONS}",
      "UBSAN_OPTIONS" => "log_path=#{path("reports/undefined")}:print_stacktrace=1",
      "RUBY_CRASH_REPORT" => path("reports/crash.%p") }
  end
end
