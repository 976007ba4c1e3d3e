#include "scoreboard/metrics.h"

#include <inttypes.h>

#define NAME_OF(cause) #cause,

static void declare(onc_buffer *out, const char *name, const char *type, const char *help) {
  onc_buffer_printf(out, "# HELP oncilla_%s %s\n# TYPE oncilla_%s %s\n", name, help, name, type);
}

static void end_sample(onc_buffer *out, uint64_t value, int places) {
  places > 0 ? onc_buffer_append_fixed(out, value, places) : onc_buffer_append_decimal(out, value);
  ONC_APPEND(out, "\n");
}

static void single(onc_buffer *out, const char *name, const char *type, const char *help, uint64_t value,
                   int places) {
  declare(out, name, type, help);
  onc_buffer_printf(out, "oncilla_%s ", name);
  end_sample(out, value, places);
}

typedef struct {
  const char *name, *help, *label;
  const char *const *values; /* Ends with NULL. */
  int places;
} family;

static void counters(onc_buffer *out, family kind, onc_counter *counts) {
  declare(out, kind.name, "counter", kind.help);
  for (size_t i = 0; kind.values[i]; i++) {
    onc_buffer_printf(out, "oncilla_%s{%s=\"%s\"} ", kind.name, kind.label, kind.values[i]);
    end_sample(out, counts[i], kind.places);
  }
}

static void histogram(onc_buffer *out, const char *name, const char *help, onc_histogram *source) {
  declare(out, name, "histogram", help);
  uint64_t count = 0;
  for (int bucket = 0; bucket < ONC_BUCKETS; bucket++) {
    onc_buffer_printf(out, "oncilla_%s_bucket{le=\"", name);
    if (bucket == ONC_BUCKETS - 1) {
      ONC_APPEND(out, "+Inf");
    } else {
      onc_buffer_append_fixed(out, (uint64_t)(onc_bucket_end(bucket) / ONC_MICROSECOND), 6);
      while (!out->failed && out->bytes[out->len - 1] == '0' && out->bytes[out->len - 2] != '.') out->len--;
    }
    ONC_APPEND(out, "\"} ");
    end_sample(out, count += source->buckets[bucket], 0);
  }
  onc_buffer_printf(out, "oncilla_%s_count %" PRIu64 "\noncilla_%s_sum ", name, count, name);
  end_sample(out, source->microseconds, 6);
}

static void write_totals(onc_buffer *out, onc_totals *totals, bool sees_gvl) {
  static const char *const classes[] = {"1xx", "2xx", "3xx", "4xx", "5xx", NULL};
  static const char *const reasons[] = {ONC_SHEDDING_CAUSES(NAME_OF) NULL};
  static const char *const kinds[] = {"minor", "major", NULL};
  static const char *const states[] = {
      [ONC_GVL_RUNNING] = "running", [ONC_GVL_STALLED] = "stalled", [ONC_GVL_IDLE] = "idle", NULL};
  counters(out, (family){"requests_total", "Responses, by the class of their status.", "status", classes, 0},
           totals->responses);
  counters(out,
           (family){"requests_shed_total", "Requests answered with 503 and never run.", "reason", reasons, 0},
           totals->shed);
  single(out, "requests_timed_out_total", "counter", "Requests that passed request_timeout.",
         totals->timed_out, 0);
  single(out, "requests_abandoned_total", "counter", "Requests whose client left before the response.",
         totals->abandoned, 0);
  single(out, "requests_dropped_total", "counter", "Abandoned requests that never reached the app.",
         totals->dropped, 0);
  single(out, "requests_handed_off_total", "counter", "Moves of a request to another worker.",
         totals->handed_off, 0);
  single(out, "log_lines_dropped_total", "counter", "Log lines that could not be written.",
         totals->dropped_log_lines, 0);
  single(out, "saturated_seconds_total", "counter",
         "Time in which a worker could not have started a request.", totals->saturated_microseconds, 6);
  single(out, "gc_seconds_total", "counter", "Time in garbage collection.", totals->gc_microseconds, 6);
  counters(out, (family){"gc_runs_total", "Garbage collections.", "kind", kinds, 0}, totals->collections);
  histogram(out, "queue_wait_seconds", "Time from a whole request to its start.", &totals->queue_wait);
  histogram(out, "request_duration_seconds", "Time that a request took its thread.", &totals->duration);
  if (!sees_gvl) return;
  histogram(out, "gvl_stall_seconds", "Time that a request waited for the GVL.", &totals->stall);
  counters(
      out,
      (family){"gvl_seconds_total", "Time of requests, by what they did with the GVL.", "state", states, 6},
      totals->gvl_microseconds);
}

static bool serving(onc_slot *slot) { return atomic_load(&slot->state) == ONC_SLOT_SERVING; }

static uint64_t resident_size(onc_slot *slot) { return slot->gauges.memory; }

static uint64_t private_size(onc_slot *slot) { return slot->private_memory; }

/* For a moment, a worker and its successor both serve. Each slot is read once, as it can change meanwhile. */
static void write_for_each_worker(onc_buffer *out, onc_scoreboard *scores, const char *name, const char *help,
                                  uint64_t (*read)(onc_slot *)) {
  bool written[ONC_SLOTS] = {false};
  declare(out, name, "gauge", help);
  ONC_EACH_SLOT(slot, scores) {
    unsigned index = slot->index;
    if (!serving(slot) || written[index % ONC_SLOTS]) continue;
    written[index % ONC_SLOTS] = true;
    onc_buffer_printf(out, "oncilla_%s{worker=\"%u\"} ", name, index);
    end_sample(out, read(slot), 0);
  }
}

static void write_gauges(onc_buffer *out, onc_scoreboard *scores) {
  uint64_t workers = 0, stuck = 0, saturation = 0, ceiling = 0, queued = 0, threads = 0, busy = 0,
           connections = 0, streams = 0, websockets = 0;
  ONC_EACH_SLOT(slot, scores) {
    if (atomic_load(&slot->state) < ONC_SLOT_SERVING) continue;
    queued += slot->gauges.queued;
    threads += slot->gauges.threads;
    busy += onc_slot_occupied(slot);
    connections += onc_slot_connections(slot);
    streams += onc_slot_streams(slot);
    websockets += slot->websockets;
    if (!serving(slot)) continue;
    workers++;
    stuck += slot->gauges.stuck;
    saturation += slot->gauges.saturation;
    ceiling += slot->gauges.ceiling;
  }
  single(out, "saturation_ratio", "gauge",
         "Share of the last 10 s in which workers could not have started a request.",
         workers > 0 ? saturation / workers : 0, 3);
  single(out, "queue_length", "gauge", "Requests that wait to start.", queued, 0);
  single(out, "threads", "gauge", "App threads.", threads, 0);
  single(out, "threads_busy", "gauge", "App threads that count against the ceiling.", busy, 0);
  single(out, "threads_max", "gauge", "The sum of the workers' thread ceilings.", ceiling, 0);
  single(out, "connections", "gauge", "Open client connections.", connections, 0);
  single(out, "streams", "gauge", "Responses that have begun and not ended.", streams, 0);
  single(out, "websockets", "gauge", "Open connections that the app has upgraded.", websockets, 0);
  single(out, "workers", "gauge", "Workers that serve.", workers, 0);
  single(out, "workers_stuck", "gauge", "Workers that have passed stuck_after.", stuck, 0);
}

static void write_expiry(onc_buffer *out, onc_scoreboard *scores) {
  uint32_t soonest = 0;
  ONC_EACH_SLOT(slot, scores) {
    uint32_t expiry = serving(slot) ? slot->gauges.certificate_expiry : 0;
    if (expiry > 0 && (soonest == 0 || expiry < soonest)) soonest = expiry;
  }
  if (soonest > 0)
    single(out, "certificate_expiry_timestamp_seconds", "gauge", "When the first certificate in use expires.",
           soonest, 0);
}

static void write_restarts(onc_buffer *out, onc_restarts *restarts) {
  static const char *const outcomes[] = {"succeeded", "failed", NULL};
  _Static_assert(ONC_RESTART_failed == ONC_RESTART_succeeded + 1, "the order of `outcomes`");
  counters(out, (family){"restarts_total", "Restarts that have ended.", "outcome", outcomes, 0},
           &restarts->entered[ONC_RESTART_succeeded]);
  single(out, "last_restart_failed", "gauge", "Whether the latest restart failed.",
         restarts->state == ONC_RESTART_failed, 0);
  declare(out, "release_info", "gauge", "The release that serves.");
  ONC_APPEND(out, "oncilla_release_info{release=");
  onc_shared_text_quote(&restarts->texts[ONC_RESTART_release], out);
  ONC_APPEND(out, "} 1\n");
}

void onc_metrics_write(onc_buffer *out, onc_scoreboard *scores) {
  static const char *const causes[] = {ONC_REPLACEMENT_CAUSES(NAME_OF) NULL};
  static const char *const results[] = {"hit", "miss", NULL};
  onc_totals totals = {0};
  bool sees_gvl = false;
  ONC_EACH_SLOT(slot, scores) {
    onc_totals_add(&totals, &slot->totals);
    sees_gvl |= slot->gauges.sees_gvl;
  }
  write_totals(out, &totals, sees_gvl);
  counters(out,
           (family){"worker_replacements_total", "Workers that the master replaced.", "cause", causes, 0},
           scores->replacements);
  counters(
      out,
      (family){"cache_lookups_total", "Requests that the cache could have answered.", "result", results, 0},
      scores->cache_lookups);
  single(out, "clients_refused_total", "counter", "Connections and requests over client_connection_limit.",
         scores->greedy_clients, 0);
  write_gauges(out, scores);
  write_for_each_worker(out, scores, "worker_memory_bytes", "Resident size of each worker.", resident_size);
  write_for_each_worker(out, scores, "worker_private_memory_bytes",
                        "Memory that each worker shares with no other process.", private_size);
  write_expiry(out, scores);
  write_restarts(out, &scores->restarts);
}
