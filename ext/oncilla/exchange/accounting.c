#include "exchange/accounting.h"

#include "log/log_line.h"
#include "log/query_filter.h"
#include "log/route.h"

/* nginx's name for a client that left before its answer. */
#define CLIENT_LEFT 499

static onc_totals *totals_of(const onc_context *context) { return &context->slot->totals; }

static void count_response(onc_context *context, int status) {
  onc_count(&totals_of(context)->responses[status < 600 ? status / 100 - 1 : ONC_STATUS_CLASSES - 1], 1);
}

static void write_line(onc_log_writer *writer, void (*format)(onc_buffer *, const onc_log_entry *),
                       onc_log_entry entry) {
  onc_buffer line = {0}, folded = {0};
  if (entry.route.len == 0 && format != onc_log_line_common) {
    onc_route_fold(&folded, entry.path);
    entry.route = onc_buffer_slice(&folded);
  }
  format(&line, &entry);
  onc_log_writer_add(writer, &line);
  onc_buffer_destroy(&line);
  onc_buffer_destroy(&folded);
}

/* W3C Trace Context 3.2: the version, the trace's id, the parent's and the flags, between dashes. */
static onc_slice trace_id_in(onc_slice fields) {
  onc_slice parent = onc_find_field(fields, ONC_LITERAL("traceparent"));
  onc_slice_split(&parent, '-');
  onc_slice id = onc_slice_split(&parent, '-');
  return id.len == 32 && onc_all(id, ONC_CHAR_HEX) ? id : (onc_slice){0};
}

static void add_chosen_fields(onc_log_entry *entry, const onc_exchange *exchange) {
  const onc_settings *settings = entry->settings;
  onc_slice fields = onc_exchange_fields(exchange), own_id = {exchange->account.id, exchange->account.id_len};
  if (settings->logs_request_id)
    entry->request_id = own_id.len > 0 ? own_id : onc_find_field(fields, ONC_LITERAL("x-request-id"));
  if (settings->logs_trace_id) entry->trace_id = trace_id_in(fields);
  if (settings->logs_client && exchange->client.is_proxy)
    entry->client = onc_forwarded_client(&settings->proxies, fields);
  if (settings->logs_client && entry->client.len == 0) entry->client = entry->address;
}

/* A health check that fails is always worth its line. */
static void write_access_log(onc_context *context, onc_log_entry entry, const onc_exchange *exchange) {
  const onc_settings *settings = &context->settings;
  onc_log_writer *writer = atomic_load_explicit(&context->access_log, memory_order_acquire);
  if (!writer || (entry.health && entry.status < 400 && !settings->access_log_health_checks)) return;
  if (exchange) add_chosen_fields(&entry, exchange);
  onc_buffer query = {0};
  onc_query_filter(&query, onc_slice_take(&entry.query, ONC_LONGEST_LINE),
                   onc_slice_of(settings->secret_words));
  entry.query = onc_buffer_slice(&query);
  write_line(writer, settings->json_access_log ? onc_log_line_json : onc_log_line_common, entry);
  onc_buffer_destroy(&query);
}

/* By a hash, since every nth request can be the same one of a client's round. */
static bool sampled(const onc_exchange *exchange) {
  uint64_t mixed = exchange->arrival.serial * 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9U;
  return (mixed >> 32) % ONC_WHOLE_SHARE < exchange->context->settings.gvl_log_sample;
}

static onc_log_entry describe(const onc_context *context, const onc_peer *peer,
                              const onc_exchange *exchange) {
  onc_log_entry entry = {.settings = &context->settings,
                         .interpreter = &context->interpreter,
                         .worker = atomic_load(&context->slot->index),
                         .threads = atomic_load(&context->slot->gauges.ceiling),
                         .streams = onc_slot_streams(context->slot),
                         .websockets = context->slot->websockets,
                         .saturation = atomic_load(&context->slot->gauges.saturation),
                         .at = onc_read_clock(CLOCK_REALTIME),
                         .address = onc_slice_of(peer->address)};
  if (!exchange) return entry;
  entry.method = onc_span_in(exchange->head, exchange->request.method);
  entry.path = onc_span_in(exchange->head, exchange->request.path);
  if (entry.path.len == 0) entry.path = ONC_LITERAL("/"); /* As in GET http://host. */
  entry.query = onc_span_in(exchange->head, exchange->request.query);
  entry.http11 = exchange->request.http11;
  entry.http2 = exchange->request.http2;
  entry.health = exchange->job.health;
  if (exchange->job.arrived > 0) entry.timing.queue = entry.duration = onc_now() - exchange->job.arrived;
  return entry;
}

static void count_shedding(onc_totals *totals, onc_refusal refusal) {
  switch (refusal) {
  case ONC_QUEUE_FULL: onc_count(&totals->shed[ONC_FOR_queue_limit], 1); break;
  case ONC_LONG_WAIT: onc_count(&totals->shed[ONC_FOR_queue_timeout], 1); break;
  case ONC_HEADS_FULL:
  case ONC_NO_ROOM: onc_count(&totals->shed[ONC_FOR_no_room], 1); break;
  case ONC_STUCK: onc_count(&totals->shed[ONC_FOR_stuck], 1); break;
  default: break;
  }
}

/* A hijacker writes its own status, and nearly always this one. */
static int status_of(const onc_exchange *exchange) {
  const onc_posted *posted = &exchange->channel.posted;
  if (exchange->account.refused_with > 0) return exchange->account.refused_with;
  if (posted->response.status > 0) return posted->response.status;
  return posted->ending == ONC_END_HIJACK ? 101 : posted->ending == ONC_END_ABORT ? 500 : CLIENT_LEFT;
}

static void leave(onc_exchange *exchange) {
  onc_context *context = exchange->context;
  if (!context->gvl_log && !atomic_load_explicit(&context->access_log, memory_order_relaxed)) return;
  if (atomic_fetch_sub(&exchange->account.parties, 1) > 1) return;
  const onc_run *run = &exchange->run;
  onc_log_entry entry = describe(context, &exchange->client.peer, exchange);
  entry.status = status_of(exchange);
  entry.bytes = exchange->channel.posted.response.body_bytes;
  entry.streamed = exchange->channel.streamed;
  entry.ran = run->finished;
  entry.cached = exchange->cache.state == ONC_CACHE_HIT;
  if (entry.cached) entry.timing.queue = 0;
  entry.route = onc_buffer_slice(&run->route);
  if (run->finished) entry.timing = run->timing;
  entry.queue_at_ceiling = run->queue_at_ceiling;
  entry.expected = exchange->job.expected;
  entry.held_back = exchange->job.held_back;
  if (exchange->account.refused_with == 0) write_access_log(context, entry, exchange);
  if (context->gvl_log && run->finished && sampled(exchange))
    write_line(context->gvl_log, onc_log_line_gvl, entry);
}

void onc_account_refusal(onc_context *context, const onc_peer *peer, onc_exchange *exchange,
                         onc_refusal refusal, uint64_t body_bytes) {
  bool timed_out = exchange && refusal == ONC_SLOW_APP;
  onc_log_entry entry = describe(context, peer, exchange);
  entry.status = onc_refusal_status(refusal);
  entry.bytes = body_bytes;
  if (timed_out) entry.timing.queue = exchange->job.started - exchange->job.arrived;
  count_response(context, entry.status);
  count_shedding(totals_of(context), refusal);
  write_access_log(context, entry, exchange);
  if (context->gvl_log && exchange && entry.status == 503 && sampled(exchange))
    write_line(context->gvl_log, onc_log_line_gvl, entry);
  if (!timed_out) {
    onc_log_client_error(&context->notices, "Refused a request from %s with %d: %s.", peer->address,
                         entry.status, onc_refusal_cause(refusal));
    return;
  }
  /* A timeout has a warning of its own, and the GVL log gets it when the app is done. */
  exchange->account.refused_with = entry.status;
  leave(exchange);
}

void onc_account_stream(onc_exchange *exchange) {
  exchange->streaming = onc_now();
  exchange->context->slot->streams++;
}

void onc_account_close(onc_exchange *exchange) {
  if (exchange->streaming) exchange->context->slot->streams--;
}

void onc_account_end(onc_exchange *exchange) {
  int status = status_of(exchange);
  if (status == CLIENT_LEFT && exchange->channel.posted.response.status == 0)
    onc_count(&totals_of(exchange->context)->abandoned, 1);
  else
    count_response(exchange->context, status);
  leave(exchange);
}

static void warn_about(onc_exchange *exchange, const char *action, const char *reason) {
  char title[ONC_TITLE_SIZE];
  onc_log_client_error(&exchange->context->notices, "%s %s from %s: %s.", action,
                       onc_exchange_title(exchange, title), exchange->client.peer.address, reason);
}

void onc_account_drop(onc_exchange *exchange) {
  onc_count(&totals_of(exchange->context)->dropped, 1);
  warn_about(exchange, "Dropped", "its client left before it started");
}

void onc_account_truncation(onc_exchange *exchange, const char *reason) {
  warn_about(exchange, "Cut off", reason);
}

/* The system can hold up a thread that has the GVL, and C code can compute without it. */
static onc_time cost_of(const onc_exchange *exchange) {
  const onc_timing *timing = &exchange->run.timing;
  return exchange->context->settings.sees_gvl
             ? onc_sooner(timing->cpu, timing->gvl[ONC_GVL_RUNNING] - exchange->job.forgiven)
             : timing->cpu;
}

static void list_route(const onc_exchange *exchange) {
  onc_buffer folded = {0};
  if (exchange->run.route.len == 0)
    onc_route_fold(&folded, onc_span_in(exchange->head, exchange->request.path));
  onc_route_stats_add(&exchange->context->routes,
                      onc_buffer_slice(folded.len > 0 ? &folded : &exchange->run.route),
                      exchange->job.expected, exchange->job.held_back);
  onc_buffer_destroy(&folded);
}

/* What an event stream costs says only how long its client stayed. */
static void learn_cost(onc_exchange *exchange) {
  const onc_job *job = &exchange->job;
  if (job->health || exchange->writer.response.event_stream) return;
  onc_costs_learn(&exchange->context->shared.scores->costs, &exchange->cost_key,
                  (onc_estimate){job->expected, job->route}, cost_of(exchange), job->ended);
  if (job->expected > ONC_LEAST_COST) list_route(exchange);
}

void onc_account_run(onc_exchange *exchange) {
  onc_totals *totals = totals_of(exchange->context);
  const onc_time *gvl = exchange->run.timing.gvl;
  onc_histogram_add(&totals->duration, gvl[ONC_GVL_RUNNING] + gvl[ONC_GVL_STALLED] + gvl[ONC_GVL_IDLE]);
  if (exchange->context->settings.sees_gvl) {
    onc_histogram_add(&totals->stall, gvl[ONC_GVL_STALLED]);
    for (int state = 0; state < ONC_GVL_STATES; state++)
      onc_count_time(&totals->gvl_microseconds[state], gvl[state]);
  }
  learn_cost(exchange);
  exchange->run.finished = true;
  leave(exchange);
}
