#include "engine/record.h"

#include "engine/log_line.h"
#include "http/route.h"

/* nginx's name for a client that left before its answer. */
#define CLIENT_LEFT 499

static onc_totals *totals_of(const onc_engine *engine) { return &engine->slot->totals; }

static void count_response(onc_engine *engine, int status) {
  onc_count(&totals_of(engine)->responses[status < 600 ? status / 100 - 1 : ONC_STATUS_CLASSES - 1], 1);
}

static void write_line(onc_journal *journal, void (*format)(onc_buffer *, const onc_log_entry *),
                       onc_log_entry entry) {
  onc_buffer line = {0}, folded = {0};
  if (entry.route.len == 0 && format != onc_log_line_common) {
    onc_route_fold(&folded, entry.path);
    entry.route = onc_buffer_slice(&folded);
  }
  format(&line, &entry);
  onc_journal_add(journal, &line);
  onc_buffer_destroy(&line);
  onc_buffer_destroy(&folded);
}

static void write_access_log(onc_engine *engine, const onc_log_entry *entry) {
  onc_journal *journal = atomic_load_explicit(&engine->access_log, memory_order_acquire);
  if (journal)
    write_line(journal, engine->settings.json_access_log ? onc_log_line_json : onc_log_line_common, *entry);
}

/* By a hash, since every nth request can be the same one of a client's round. */
static bool sampled(const onc_exchange *exchange) {
  uint64_t mixed = exchange->serial * 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9U;
  return (mixed >> 32) % ONC_WHOLE_SHARE < exchange->engine->settings.gvl_log_sample;
}

static onc_log_entry describe(const onc_engine *engine, const onc_peer *peer, const onc_exchange *exchange) {
  onc_log_entry entry = {.settings = &engine->settings,
                         .worker = atomic_load(&engine->slot->index),
                         .threads = atomic_load(&engine->slot->vitals.ceiling),
                         .saturation = atomic_load(&engine->slot->vitals.saturation),
                         .at = onc_read_clock(CLOCK_REALTIME),
                         .address = onc_slice_of(peer->address)};
  if (!exchange) return entry;
  entry.method = onc_span_in(exchange->head, exchange->request.method);
  entry.path = onc_span_in(exchange->head, exchange->request.path);
  if (entry.path.len == 0) entry.path = ONC_LITERAL("/"); /* As in GET http://host. */
  entry.query = onc_span_in(exchange->head, exchange->request.query);
  entry.http11 = exchange->request.http11;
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
  if (exchange->summary.status > 0) return exchange->summary.status;
  return exchange->ending == ONC_END_HIJACK ? 101 : exchange->ending == ONC_END_ABORT ? 500 : CLIENT_LEFT;
}

static void leave(onc_exchange *exchange) {
  onc_engine *engine = exchange->engine;
  if (!engine->gvl_log && !atomic_load_explicit(&engine->access_log, memory_order_relaxed)) return;
  if (atomic_fetch_sub(&exchange->parties, 1) > 1) return;
  onc_log_entry entry = describe(engine, &exchange->peer, exchange);
  entry.status = status_of(exchange);
  entry.bytes = exchange->summary.body_bytes;
  entry.streamed = exchange->summary.streamed;
  entry.ran = exchange->ran;
  entry.route = onc_buffer_slice(&exchange->route);
  if (exchange->ran) entry.timing = exchange->timing;
  entry.queue_at_ceiling = exchange->queue_at_ceiling;
  if (!exchange->in_access_log) write_access_log(engine, &entry);
  if (engine->gvl_log && exchange->ran && sampled(exchange))
    write_line(engine->gvl_log, onc_log_line_gvl, entry);
}

void onc_record_refusal(onc_connection *connection, onc_refusal refusal, uint64_t body_bytes) {
  onc_engine *engine = connection->engine;
  onc_exchange *exchange = connection->exchange;
  count_response(engine, onc_refusal_status(refusal));
  count_shedding(totals_of(engine), refusal);
  onc_log_entry entry = describe(engine, &connection->peer, exchange);
  entry.status = onc_refusal_status(refusal);
  entry.bytes = exchange && exchange->request.is_head ? 0 : body_bytes;
  if (refusal == ONC_SLOW_APP) entry.timing.queue = exchange->job.started - exchange->job.arrived;
  write_access_log(engine, &entry);
  if (refusal != ONC_SLOW_APP) return;
  /* The GVL log gets it when the app is done. */
  exchange->summary.status = entry.status;
  exchange->in_access_log = true;
  leave(exchange);
}

void onc_record_hang_up(onc_exchange *exchange) {
  int status = status_of(exchange);
  if (status == CLIENT_LEFT && exchange->summary.status == 0)
    onc_count(&totals_of(exchange->engine)->abandoned, 1);
  else
    count_response(exchange->engine, status);
  leave(exchange);
}

void onc_record_run(onc_exchange *exchange) {
  onc_totals *totals = totals_of(exchange->engine);
  const onc_time *gvl = exchange->timing.gvl;
  onc_histogram_add(&totals->duration, gvl[ONC_GVL_RUNNING] + gvl[ONC_GVL_STALLED] + gvl[ONC_GVL_IDLE]);
  if (exchange->engine->settings.sees_gvl) {
    onc_histogram_add(&totals->stall, gvl[ONC_GVL_STALLED]);
    for (int state = 0; state < ONC_GVL_STATES; state++)
      onc_count_time(&totals->gvl_microseconds[state], gvl[state]);
  }
  exchange->ran = true;
  leave(exchange);
}
