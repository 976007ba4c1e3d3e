# frozen_string_literal: true

require "tmpdir"

require_relative "option"
require_relative "shorthands"
require_relative "types/edge"
require_relative "types/simple"
require_relative "types/warm_workers"

module Oncilla
  # The table of options. A row is all that one needs: the DSL method, flag, variable, validation, reader,
  # --help entry and reference entry come from it. Option describes the keywords.
  module Config # rubocop:disable Metrics/ModuleLength
    switch = Types::Switch.new
    path = Types::Text.new("PATH")
    callable = Types::Callable.new
    keyed_hook = Types::KeyedHook.new
    size = Types::Size.new
    head_size = Types::Size.new(min: 64, max: 1 << 30)
    timeout = Types::Duration.new
    # Files give a worker years, so that it outlasts any debugger.
    worker_timeout = Types::Duration.new(max: 10_000_000 * 86_400)
    grace = Types::Duration.new(min: 0)
    shorthand = Shorthands::Type
    puma_thresholds = Types::Thresholds.new(bare: [1000].freeze)
    cache_size = Types::Words.new(size, %w[true on yes 1].to_h { |word| [word, 64 << 20] }, named: "on")
    port = Types::Count.new(min: 1, max: 65_535)
    https_port = Types::Words.new(port, %w[true on yes 1].to_h { |word| [word, 443] }, named: "on")
    activation = Types::Words.new(switch, { "only" => :only }, named: "`only`", placeholder: "[only]")
    force_after = Types::Words.new(grace, { "forever" => :forever, "-1" => :forever, "immediately" => 0 },
                                   named: "`immediately` or `forever`")

    secret_names = %w[passw secret token crypt salt certificate signature credential authoriz session jwt apikey _key_
                      _auth_ _code_ _sig_ _otp_ _ssn_ _cvv_ _cvc_]

    # Half a processor is still a cluster.
    processors = lambda do
      require "concurrent/utility/processor_counter"
      [Concurrent.available_processor_count.floor, 1].max
    end
    workers = Types::Words.new(Types::Count.new(max: 1024), { "auto" => processors }, named: "`auto`")

    # Not Dir.tmpdir, whose search could end elsewhere for `oncilla top` than for the server.
    private_directory = lambda do
      File.join(ENV.fetch("TMPDIR", "").empty? ? "/tmp" : ENV.fetch("TMPDIR"), "oncilla-#{Process.euid}")
    end

    temporary_directory = lambda do
      Dir.tmpdir
    rescue ArgumentError
      "/tmp" # A read-only container has none, and serves well enough without one.
    end

    # @api private
    OPTIONS = Table.new do # rubocop:disable Metrics/BlockLength
      section "Application"
      option :rackup, path, "File that builds the application",
             default: "config.ru", repeat: :first, note: "Also the command's one argument. The first call wins"
      option :app, callable, "The application itself, in place of a rackup file"
      option :environment, Types::Text.new("NAME"), "Environment, exported as RACK_ENV",
             default: "development", short: "-e", puma_variables: %w[APP_ENV RACK_ENV RAILS_ENV]
      option :directory, path, "Directory to enter before the application loads",
             note: "Config files are found before that, and all other relative paths after it"
      option :early_hints, switch, "Let the application send 103 Early Hints", default: false
      option :lowlevel_error_handler, callable, "Gives the Rack response to an error that the application raises",
             note: "It gets the error, the env and the status, or as many of them as it takes"
      option :script_name, path, "SCRIPT_NAME of each request",
             puma_variables: %w[SCRIPT_NAME], note: "It is not taken off the path: that is for the proxy to do"
      option :rack_url_scheme, Types::Choice.new(:http, :https), "rack.url_scheme of each request",
             note: "By default, what the connection and the proxy's headers say"
      option :remote_address, Types::RemoteAddress.new, "Where REMOTE_ADDR comes from",
             default: :socket, note: "A header's first entry counts, so the proxy must replace what a client sends"
      option :set_remote_address, shorthand.new(:set_remote_address, "As `remote_address`, or `proxy_protocol: :v1`"),
             "Sets remote_address and proxy_protocol", setting: nil
      option :supported_http_methods, Types::HttpMethods.new, "Methods that reach the application (501)",
             default: :any, note: "Puma's default is the common ones"
      option :fiber_per_request, switch, "Run each request in a new fiber, with its own fiber-locals",
             default: false, aliases: %i[clean_thread_locals], puma_variables: %w[PUMA_FIBER_PER_REQUEST]
      option :plugin, Types::Text.new("NAME"), "Plugin to load, built in or written for Puma; may be repeated",
             setting: :plugins, repeat: :all, note: "See [Plugins](frameworks.md#pumas-plugins)"

      section "Listening"
      option :bind, Types::Address.new, "Address to listen on; may be repeated",
             setting: :binds, default: -> { "tcp://*:9292" }, repeat: :list, short: "-b",
             note: "By default, port 9292 on every interface. See [Addresses](#addresses)"
      option :port, shorthand.new(:port, "Port", placeholder: "PORT"), "TCP port to listen on, on every interface",
             setting: nil, short: "-p", note: "Adds a bind. In a file, a host may follow the port"
      option :ssl_bind, shorthand.new(:ssl_bind, "Host, port and options"), "Host and port to listen on with TLS",
             setting: nil, note: "Adds a bind. See [TLS](tls.md)"
      option :bind_to_activated_sockets, activation, "Also serve systemd's sockets that match no bind",
             default: false, note: "`only` also drops the binds that match none of them. " \
                                   "See [systemd](deploy.md#socket-activation)"
      option :proxy_protocol, Types::Requirement.new, "Take the client's address from a PROXY header, version 1 or 2",
             default: false, note: "See [TLS](tls.md#the-proxy-protocol)"
      option :enable_keep_alives, switch, "Let a connection carry more than one request", default: true
      option :max_keep_alive, Types::Words.new(Types::Count.new(min: 1, max: 1 << 30), { "0" => 1 }),
             "Most requests on one connection", note: "By default, any number. Puma's default is 999"
      option :allow_underscore_headers, switch, "Pass on headers with an underscore in their name", default: true
      option :poller, Types::Choice.new(:auto, :epoll, :poll), "How the I/O thread waits for sockets", default: :auto

      section "Serving without a proxy"
      option :compress, switch, "Compress responses with gzip, or with a bundled zstd or brotli gem",
             default: false, note: "See [Serving without a proxy](edge.md)"
      option :compress_min_size, size, "Smallest body that is compressed", default: "1KiB"
      option :compress_file_limit, size, "Largest file that is compressed", default: "8MiB"
      option :compress_padding, Types::Count.new(max: 256), "Most bytes of padding that hide a compressed body's size",
             default: 32
      option :compress_private, switch, "Also compress responses that may hold a user's secrets", default: true
      option :response_cache, Types::Optional.new(cache_size), "Memory per worker for replaying public responses",
             note: "`true` gives 64MiB"
      option :response_cache_item_limit, size, "Largest body that it keeps in memory", default: "4MiB"
      option :response_cache_entries, Types::Count.new(min: 1, max: 10_000_000), "Most responses that it keeps",
             default: 10_000
      option :response_cache_files, Types::Count.new, "Most files that it keeps open", default: 128
      option :response_cache_max_age, timeout, "Longest that it keeps a response", default: "1h"
      option :response_cache_wait, grace, "Time a request may wait for another's response to the same URL", default: 2
      option :x_sendfile, switch, "Send the file that a response names in X-Sendfile",
             note: "By default, on with `compress` or `response_cache`, or if `Rack::Sendfile` sets that header"
      option :trusted_proxies, Types::Networks.new, "The only peers whose forwarding and PROXY headers count",
             repeat: :list, note: "Addresses, ranges, `private` or `none`. Calls add up. Unset, every peer's count"
      option :client_connection_limit, Types::Optional.new(Types::Count.new(min: 1)),
             "Most connections of one address or IPv6 /64, on all workers (429)"
      option :min_data_rate, Types::Optional.new(Types::Size.new(max: 1 << 30)),
             "Fewest bytes a second that a request body or a reader must move",
             note: "By default 128 with `client_connection_limit`, and otherwise off"
      option :request_start_header, switch, "Start queue time at a trusted proxy's X-Request-Start", default: false

      section "HTTP/2 and certificates"
      option :http2, switch, "Speak HTTP/2, by ALPN over TLS and by prior knowledge without",
             default: false, note: "See [HTTP/2](http2.md)"
      option :http1_only, Types::RequestPaths.new, "Path whose HTTP/2 clients are told to use HTTP/1.1",
             setting: :http1_paths, default: "off", repeat: :list, note: "It covers every path below it. Calls add up"
      option :http2_stream_limit, Types::Count.new(min: 1, max: 1000), "Most open streams on a connection", default: 100
      option :http2_thread_limit, Types::Words.new(Types::Count.new(min: 1), { "auto" => :auto }, named: "auto"),
             "Most requests of a connection that run at once",
             default: :auto, note: "`auto` leaves one thread for others"
      option :http2_window, Types::Size.new(min: 64 << 10, max: 1 << 30),
             "Most bytes of uploads in flight on a connection", default: "1MiB"
      option :http2_head_limit, size, "Most bytes of decoded heads that a connection holds (503)", default: "1MiB"
      option :http2_frame_limit, Types::Count.new(min: 10),
             "Most unanswered requests, pings and the like in 30 s",
             default: 1000, note: "A client that sends more is disconnected"
      option :ssl_certificate, Types::CertificateFiles.new, "Another certificate and its key, for every TLS bind",
             setting: :ssl_certificates, repeat: :list, note: "See [TLS](tls.md#several-certificates)"
      option :certificate_check_interval, Types::Optional.new(timeout), "Time between looks for renewed certificates",
             default: 5
      option :https_redirect, Types::Optional.new(https_port), "Port to which plain HTTP is redirected",
             note: "`true` gives 443"

      section "Concurrency"
      option :threads, shorthand.new(:threads, "One or two counts, or auto", placeholder: "MIN:MAX"),
             "Fewest and most application threads",
             setting: nil, short: "-t", note: "In a file, `threads 1, 5`, `threads 2, :auto` or `threads :auto`. " \
                                              "One number sets both. See [Threads](#threads)"
      option :min_threads, Shorthands::MIN_THREADS, "Application threads that are kept when idle",
             default: 0, puma_variables: %w[PUMA_MIN_THREADS MIN_THREADS]
      option :max_threads, Shorthands::MAX_THREADS, "Most requests that run at once",
             default: :auto, puma_variables: %w[PUMA_MAX_THREADS MAX_THREADS]
      option :max_io_threads, Shorthands::MIN_THREADS,
             "Requests beyond the ceiling that may call puma.mark_as_io_bound",
             note: "Unset, such a request counts as a long poll"
      option :thread_idle_timeout, timeout, "Idle time that ends a thread above the minimum",
             default: 30, note: "Two idle threads stay, so that the next request need not start one"
      option :queue_limit, Types::Count.new(min: 1), "Most requests that wait for a thread (503)", default: 16_384

      section "Scheduling"
      option :overtake_limit, grace, "Longest that cheaper requests may go ahead of a costly one in the queue",
             default: 5, note: "0 starts requests oldest first"
      option :gvl_admission, switch, "Start a request only when the GVL is free",
             default: true, note: "Off gives a plain thread pool, in which nothing steps aside. Needs Ruby 3.2"
      option :forced_admission_after, timeout, "Time with no start after which one request starts anyway",
             default: "50ms", note: "Or three times its expected cost, if that is longer. It passes only quick requests"
      option :step_aside, switch, "Make long requests and busy background threads give way",
             default: true, note: "Needs Ruby 3.3"
      option :long_request_after, timeout, "GVL time, expected or used, above which a request is long", default: "20ms"
      option :long_request_limit, Types::Count.new(min: 1), "Long requests of a kind that may compute side by side",
             default: 5, note: "One more starts after each `overtake_limit`"
      option :step_aside_limit, timeout, "Time aside that earns a turn",
             default: "40ms", note: "Threads that stand aside together share it"
      option :long_request_turn, timeout, "GVL time in a turn, during which a long request gives way to none",
             default: "10ms"

      section "Streams"
      option :stream_limit, Types::Count.new(max: Shorthands::MOST_THREADS),
             "Streams per worker that may wait beyond the thread ceiling",
             default: 512, note: "Each keeps its thread. A low limit on processes lowers it. See [Streams](streams.md)"
      option :long_poll, Types::RequestPaths.new, "Path whose requests count as streams from their start",
             setting: :long_polls, default: "off", repeat: :list, note: "It covers every path below it. Calls add up"
      option :stream_heartbeat, Types::Optional.new(timeout), "Silence after which an event stream gets a comment"
      option :stream_read_ahead, size, "Unsent bytes at which a stream beyond the ceiling waits",
             default: "128KiB", note: "One piece of the body comes on top"
      option :stream_pool_timeout, timeout, "Time with no thread freed after which a stream uses a pool anyway",
             default: 10, note: "One at a time does, since it may hold a lock that the other requests wait for"

      section "Overload"
      option :health_check, Types::RequestPaths.new, "Path that is answered even when every thread is busy",
             setting: :health_checks, default: "/up", repeat: :list, note: "Calls add up, and replace the default"
      option :health_check_timeout, timeout, "Time a new release or worker may take to answer that path", default: 20
      option :stuck_after, Types::Optional.new(timeout),
             "Time with requests waiting and none ending that fails health checks",
             default: 120
      option :queue_timeout, Types::Optional.new(timeout), "Time a request may wait to start (503)"
      option :request_timeout, Types::Optional.new(timeout), "Time from a request's start to its response's (504)",
             keywords: { grace: :request_timeout_grace }, note: "In a file, `request_timeout 30, grace: 10`"
      option :request_timeout_grace, grace, "Time a request may run on after its 504 before its worker is replaced",
             default: 10
      option :memory_limit, Types::Optional.new(Types::Size.new(min: 1 << 20)),
             "Resident size at which a worker is replaced"
      option :trim_memory_after, Types::Optional.new(timeout), "Idle time after which free memory is returned",
             default: 5, note: "With glibc's `malloc`"
      option :replacement_pause, timeout, "Pause after a replacement for a timeout or for memory",
             default: 5, note: "It doubles while replacements repeat"
      option :replacement_pause_limit, timeout, "Longest such pause", default: 300

      section "Monitoring"
      option :metrics, Types::Optional.new(Types::Address.new), "Address for /livez, /readyz and /metrics"
      option :access_log, Types::Optional.new(Types::LogTarget.new), "File for a line per request, or stdout",
             keywords: { format: :access_log_format, fields: :access_log_fields, filter: :access_log_filter,
                         health_checks: :access_log_health_checks },
             note: "In a file, `access_log \"stdout\", format: :json`"
      option :access_log_format, Types::Choice.new(:common, :json), "Format of the access log", default: :common
      option :access_log_fields, Types::Choices.new(:client, :request_id, :trace_id), "More fields for the access log",
             default: "none", repeat: :list
      option :access_log_filter, Types::NameParts.new, "Parts of the names of query parameters whose values it hides",
             default: -> { secret_names }, repeat: :list,
             note: "Calls add up, and replace the default: #{secret_names.map { "`#{_1}`" }.join(", ")}"
      option :access_log_health_checks, switch, "Log health checks that pass", default: true
      option :log_buffer_limit, Types::Size.new(min: 8192), "Unwritten log per worker, past which lines are dropped",
             default: "4MiB"
      option :log_requests, switch, "Write the access log to stdout, unless access_log is set",
             default: false, short: "-v"
      option :quiet, shorthand.new(:quiet, "Boolean", placeholder: "BOOLEAN"), "The opposite of log_requests",
             setting: nil, short: "-q"
      option :log_formatter, callable, "Rewrites each entry of the server's own log"
      option :custom_logger, Types::Writer.new, "Takes the place of stdout for the server's log and log_requests"
      option :silent, switch, "Log only warnings and errors", default: false, short: "-s"
      option :debug, switch, "Log the settings at boot, and plugins' debug lines",
             default: false, puma_variables: %w[PUMA_DEBUG PUMA_LOG_CONFIG]
      option :sync_output, switch, "Turn off Ruby's buffering of stdout and stderr",
             default: true, aliases: %i[mutate_stdout_and_stderr_to_sync_on_write]
      option :redirect_stdout, path, "File that takes the place of standard output"
      option :redirect_stderr, path, "File that takes the place of standard error"
      option :redirect_append, switch, "Keep what those files hold at a start",
             default: false, note: "Unlike in Puma, a restart or HUP never empties them"
      option :stdout_redirect, shorthand.new(:stdout_redirect, "Path, path, boolean"),
             "Sets redirect_stdout, redirect_stderr and redirect_append", setting: nil
      option :gvl_log, Types::Optional.new(path),
             "Directory for the timings of each request, which `oncilla report` reads",
             keywords: { sample: :gvl_log_sample, limit: :gvl_log_limit },
             note: "In a file, `gvl_log \"log/gvl\", sample: 0.1, limit: \"100MB\"`"
      option :gvl_log_sample, Types::Share.new, "Share of requests that the GVL log records", default: "100%"
      option :gvl_log_limit, Types::Size.new(min: 64 << 10),
             "Size of the GVL log past which its oldest files are removed", default: "1GiB"
      option :top_dir, Types::Optional.new(path), "Directory for the private sockets that `oncilla top` reads",
             default: private_directory, note: "By default, `oncilla-UID` in `$TMPDIR` or `/tmp`"

      section "Control"
      option :activate_control_app, shorthand.new(:activate_control_app, "URL and keywords"),
             "Sets control_url and the other control settings",
             setting: nil, note: "[Control](control.md) lists the keywords"
      option :control_url, Shorthands::CONTROL_URL, "Address of the control app, or auto for a private socket"
      option :control_token, Types::Token.new, "Token that the control app asks for",
             note: "By default, a random one. With `none`, it asks for none"
      option :control_data_token, Types::DataToken.new, "A second token, for stats and gc-stats only",
             note: "With `none`, those two need no token"
      option :control_data_only, switch, "Let the control app answer only stats and gc-stats", default: false
      option :state, path, "File that tells oncillactl and pumactl how to reach the server",
             short: "-S", aliases: %i[state_path]
      option :state_permission, Types::Permissions.new, "Permissions of the state file",
             default: "0600", note: "It holds the token. Puma's default is 0666, less the umask"

      section "Processes"
      option :workers, workers, "Worker processes, or auto for one per processor",
             default: 0, short: "-w", puma_variables: %w[WEB_CONCURRENCY],
             note: "With 0, one process serves and there is no master. `auto` respects a container's CPU quota"
      option :preload, switch, "Load the application before forking, to share its memory",
             aliases: %i[preload_app!], note: "By default, on with more than one worker"
      option :compact_before_fork, switch, "Compact a preloaded application's heap before forking",
             default: true, note: "By `Process.warmup`, on Ruby 3.3 and later. Turn it off if it breaks a C extension"
      option :prune_bundler, switch, "Make USR1 load a changed bundle too, as USR2 does",
             default: false, note: "It also turns off preloading by default"
      option :hand_off, switch, "Move a waiting request to a worker that can start it", default: true
      option :worker_timeout, worker_timeout, "Silence after which a worker is killed and replaced", default: 60
      option :worker_boot_timeout, timeout, "Time a worker, or the trial of a restart, may take to boot",
             default: 60
      option :worker_check_interval, timeout, "Longest time between a worker's check-ins", default: 5
      option :worker_backoff_limit, timeout, "Longest wait before a crashing worker starts again", default: 30
      option :worker_culling_strategy, Types::Choice.new(:youngest, :oldest), "Which worker TTOU removes",
             default: :youngest
      option :silence_single_worker_warning, switch, "Say nothing about a cluster of one worker", default: false
      option :silence_fork_callback_warning, switch, "Say nothing about hooks that need workers", default: false
      option :skip_sigusr2, switch, "Leave USR2 to the application",
             default: false, puma_variables: %w[PUMA_SKIP_SIGUSR2]
      option :pidfile, path, "File that holds the server's process id while it runs"
      option :tag, Types::Words.new(Types::Text.new("NAME"), { "" => "" }), "Name shown in process titles",
             note: "By default, the directory's name"
      option :restart_command, Types::Text.new("COMMAND"), "Command that a restart runs",
             short: "-R", aliases: %i[restart_cmd],
             note: "The server's own arguments are appended. One that runs Puma is ignored"

      section "Warm workers"
      option :warm_up, Types::Replays.new, "GET path or URL to replay before workers fork, or one process serves",
             default: "off", repeat: :list,
             keywords: { budget: :warm_up_budget, rounds: :warm_up_rounds, headers: nil },
             note: "Calls add up. In a file, `warm_up \"/\", \"/cart\", headers: { \"Cookie\" => ... }, budget: 30`"
      option :warm_up_budget, timeout, "Longest that a warm-up takes", default: 10
      option :warm_up_rounds, Types::Count.new(min: 1), "Most times that each path is replayed",
             default: 130, note: "In a large app, YJIT compiles a method after 120 calls"
      option :refork_after, Types::Thresholds.new("COUNTS"), "Requests after which a worker becomes the template",
             default: "off", note: "One count for each generation. See [Warm workers](warm-workers.md)"
      option :fork_worker, puma_thresholds, "As `refork_after`, with 1000 by default, and turns on preloading",
             note: "With 0, only URG reforks. The flag is `-f` or `--fork-worker`"
      option :mold_worker, puma_thresholds, "As `refork_after`, with 1000 by default",
             note: "The flag is `--mold-worker`"
      option :fork_safe, Types::Text.new("TEXT"), "Part of the log line of a thread or socket that forks may ignore",
             repeat: :all, note: "May be repeated"
      option :template_timeout, timeout, "Time a template may take to end its threads, to fork, or to exit", default: 5

      section "Request limits"
      option :target_limit, head_size, "Longest path with its query (414)", default: "32KiB"
      option :head_limit, head_size, "Longest request line with its headers (431)", default: "128KiB"
      option :head_memory_limit, size, "Memory per worker for heads and pipelined requests over 8 KiB (503)",
             default: "64MiB",
             note: "Smaller ones are always taken. See [Overload](overload.md#slow-clients-and-buffering)"
      option :field_limit, Types::Count.new(min: 1), "Most header fields in a request (431)", default: 512
      option :http_content_length_limit, size, "Longest request body (413)",
             default: "4GiB", note: "Puma has no limit by default"

      section "Timeouts"
      option :first_data_timeout, timeout, "Time for a request's whole head to arrive (408)", default: 30
      option :body_timeout, timeout, "Longest silence within a request body (408)", default: 30
      option :persistent_timeout, Types::Words.new(timeout, { "0" => 0.001 }),
             "Time a kept-alive connection may stay idle",
             default: 95, puma_variables: %w[PUMA_PERSISTENT_TIMEOUT],
             note: "Keep it above your balancer's idle time. Puma's default is 65s"
      option :write_timeout, timeout, "Time a client may take none of a response", default: 60
      option :busy_write_timeout, timeout, "The same, while it holds a thread that others wait for", default: 10
      option :linger_timeout, timeout, "Time a refused client may go on sending",
             default: 30, note: "Closing earlier would reset the connection before the client reads the refusal"
      option :refusal_log_limit, Types::Count.new, "Most warnings a second, per worker, about requests",
             default: 20, note: "The next warning counts those left out. The access log and the metrics have them all"
      option :connection_age_limit, timeout, "Age at which a connection is ended",
             default: 600, note: "Jittered. The last response carries `Connection: close`"
      option :half_close_grace, grace, "Time a request stays queued after its client's EOF",
             default: 1, note: "A client that only closed its sending side looks the same as one that left"

      section "Buffering"
      option :spool_dir, path, "Directory for large bodies and pending output",
             default: temporary_directory, note: "By default, the system's temporary directory"
      option :spool_threshold, size, "Size at which a body or response moves to a file", default: "1MiB"
      option :spool_memory_limit, size, "Memory per worker for uploads, and again for output", default: "128MiB"
      option :spool_disk_limit, size, "Disk per worker for uploads, and again for output", default: "16GiB"
      option :stream_buffer_limit, Types::Size.new(min: 1), "Unsent bytes at which any stream waits for its client",
             default: "32MiB", note: "Applies to every body but an Array, and a file that goes out by `sendfile`"

      section "Stopping"
      option :shutdown_delay, grace, "Time the server goes on serving after TERM, with /readyz failing", default: 0
      option :worker_shutdown_timeout, grace, "Time a stop waits for requests and streams",
             default: 30, note: "Unlike in Puma, it also applies without workers"
      option :force_shutdown_after, force_after, "Time after which a stop raises in requests (503)",
             default: :forever, note: "Those that run on for 5s more are killed. `worker_shutdown_timeout` still holds"
      option :shutdown_debug, Types::Words.new(switch, { "on_force" => :on_force }),
             "Log every thread's backtrace at a stop",
             default: false, note: "With `on_force: true`, only when `force_shutdown_after` interrupts a request"
      option :idle_timeout, Types::Optional.new(timeout), "Time without requests after which the server stops"
      option :stream_shutdown_grace, grace, "Time WebSockets get once other requests are done", default: 0
      option :idle_shutdown_grace, grace, "Time an idle connection stays open during a stop", default: 1
      option :raise_exception_on_sigterm, switch, "After TERM, end by that signal and not with status 0",
             default: true, note: "A shell shows that as status 143"

      section "Hooks"
      option :before_fork, callable, "Runs in the master, once, before the first worker", repeat: :all
      option :before_worker_fork, callable, "Runs in the master before each fork, with the worker's index",
             repeat: :all, aliases: %i[on_worker_fork]
      option :after_worker_fork, callable, "Runs in the master after each fork, with the worker's index",
             repeat: :all, aliases: %i[after_worker_boot]
      option :before_worker_boot, keyed_hook, "Runs in each worker before it serves, with its index",
             repeat: :all, aliases: %i[on_worker_boot], note: "Given a key, the block also gets that key's Hash"
      option :before_thread_start, callable, "Runs in each new application thread",
             repeat: :all, aliases: %i[on_thread_start],
             note: "The argument has `min_threads`, `max_threads` and `update_thread_pool_min_max(min:, max:)`"
      option :before_thread_exit, callable, "Runs in each application thread as it ends",
             repeat: :all, aliases: %i[on_thread_exit]
      option :out_of_band, callable, "Runs after a request, if no other is running or waiting",
             repeat: :all, note: "The process starts no request until it returns"
      option :after_booted, callable, "Runs once the server is serving, and after each restart",
             repeat: :all, aliases: %i[on_booted]
      option :before_worker_shutdown, keyed_hook, "Runs in each worker after its last request, with its index",
             repeat: :all, aliases: %i[on_worker_shutdown], note: "Given a key, the block also gets that key's Hash"
      option :after_worker_shutdown, callable, "Runs in the master when a worker has ended",
             repeat: :all, note: "The argument has `index`, `pid` and `process_status`"
      option :before_refork, keyed_hook, "Runs in a process that has served, before it becomes the template",
             repeat: :all, aliases: %i[on_refork], note: "Close connections and end threads here"
      option :after_mold_promotion, keyed_hook, "Runs after `before_refork`, with the index that the process had",
             repeat: :all
      option :after_refork, keyed_hook, "Runs in each worker that a template forks, before `before_worker_boot`",
             repeat: :all
      option :before_mold_shutdown, keyed_hook, "Runs in a template before it exits, with that index", repeat: :all
      option :before_restart, callable, "Runs just before the server calls `exec` to restart",
             repeat: :all, aliases: %i[on_restart]
      option :after_stopped, callable, "Runs after a stop, unless QUIT or a second INT cut it short",
             repeat: :all, aliases: %i[on_stopped]
    end
  end
end
