/* What an engine is told at its creation. docs/settings.md explains each value. */
#ifndef ONC_CONFIG_SETTINGS_H
#define ONC_CONFIG_SETTINGS_H

#include "base/clock.h"
#include "http/forwarding.h"
#include "io/poller.h"
#include "schedule/pool.h"

/* The settings that Ruby knows by the same names, with the kind of each. */
#define ONC_SETTINGS(X)               \
  X(switch, hand_off)                 \
  X(switch, enable_keep_alives)       \
  X(switch, allow_underscore_headers) \
  X(switch, proxy_protocol)           \
  X(switch, http2)                    \
  X(count, http2_stream_limit)        \
  X(count, http2_window)              \
  X(count, http2_head_limit)          \
  X(count, http2_frame_limit)         \
  X(switch, request_start_header)     \
  X(switch, access_log_health_checks) \
  X(count, client_connection_limit)   \
  X(count, response_cache_entries)    \
  X(count, response_cache_files)      \
  X(duration, response_cache_wait)    \
  X(count, max_keep_alive)            \
  X(count, queue_limit)               \
  X(count, head_memory_limit)         \
  X(count, spool_threshold)           \
  X(count, spool_memory_limit)        \
  X(count, spool_disk_limit)          \
  X(count, stream_buffer_limit)       \
  X(count, stream_read_ahead)         \
  X(duration, stream_heartbeat)       \
  X(count, memory_limit)              \
  X(duration, trim_memory_after)      \
  X(count, workers)                   \
  X(count, gvl_log_limit)             \
  X(share, gvl_log_sample)            \
  X(count, log_buffer_limit)          \
  X(count, refusal_log_limit)         \
  X(duration, stuck_after)            \
  X(duration, queue_timeout)          \
  X(duration, request_timeout)        \
  X(duration, request_timeout_grace)  \
  X(duration, first_data_timeout)     \
  X(duration, body_timeout)           \
  X(duration, persistent_timeout)     \
  X(duration, write_timeout)          \
  X(duration, busy_write_timeout)     \
  X(duration, linger_timeout)         \
  X(duration, half_close_grace)       \
  X(duration, connection_age_limit)   \
  X(duration, thread_idle_timeout)    \
  X(duration, idle_shutdown_grace)

/* The same for the fields of `policy`. */
#define ONC_POLICY_SETTINGS(X)        \
  X(count, min_threads)               \
  X(count, max_threads)               \
  X(count, max_io_threads)            \
  X(count, stream_limit)              \
  X(duration, stream_pool_timeout)    \
  X(count, long_request_limit)        \
  X(duration, overtake_limit)         \
  X(switch, gvl_admission)            \
  X(switch, step_aside)               \
  X(duration, forced_admission_after) \
  X(duration, long_request_after)     \
  X(duration, step_aside_limit)       \
  X(duration, long_request_turn)

#define ONC_WHOLE_SHARE 1000000

typedef bool onc_switch_setting;
typedef uint64_t onc_count_setting;
typedef uint32_t onc_share_setting;    /* In millionths. */
typedef onc_time onc_duration_setting; /* ONC_NEVER turns it off. */

typedef struct {
#define ONC_SETTING_FIELD(kind, name) onc_##kind##_setting name;
  ONC_SETTINGS(ONC_SETTING_FIELD)
#undef ONC_SETTING_FIELD
  onc_limits limits;
  onc_policy policy;
  bool sees_gvl; /* App threads report what they do with it. */
  /* With `step_aside`. Makes the thread that holds the GVL call onc_waiter_step_aside soon. Never blocks.
   */
  void (*request_yield)(void);
  const char *spool_dir;
  const char *health_paths, *long_poll_paths; /* Each path is followed by a newline. */
  const char *secret_words, *http1_paths;     /* Likewise. */
  bool json_access_log;
  bool logs_request_id, logs_trace_id, logs_client;
  bool requires_proxy_header;
  uint64_t http2_thread_limit; /* Zero for one less than the ceiling. */
  uint64_t https_redirect;     /* A port, or zero. */
  uint64_t min_data_rate;      /* Zero for none. */
  uint64_t response_cache;     /* Its bytes, or zero. */
  unsigned codings;            /* A bit for each that Ruby compresses with. */
  onc_proxies proxies;
  const onc_poller_backend *poller;
} onc_settings;

#endif
