#include "engine/warden.h"

#include "engine/connection.h"

/* A deadline that has been acted on, and can no longer be moved. */
#define SPENT (ONC_NEVER + 1)

static bool is_health_check(const onc_exchange *exchange) {
  const onc_request *request = &exchange->request;
  if (!request->is_head &&
      !onc_slice_equals(onc_span_in(exchange->head, request->method), ONC_LITERAL("GET")))
    return false;
  onc_slice path = onc_span_in(exchange->head, request->path);
  if (path.len > 0 && path.bytes[path.len - 1] == '/') path.len--; /* As routers do. */
  for (onc_slice paths = onc_slice_of(exchange->engine->settings.health_paths); paths.len > 0;)
    if (onc_slice_equals(onc_slice_split(&paths, '\n'), path)) return true;
  return false;
}

void onc_warden_admit(onc_connection *connection) {
  onc_engine *engine = connection->engine;
  onc_exchange *exchange = connection->exchange;
  exchange->job.health = is_health_check(exchange);
  if (exchange->job.health && atomic_load(&engine->slot->vitals.stuck) && onc_warden_stuck(engine)) {
    onc_connection_refuse(connection, ONC_STUCK);
  } else if (!onc_dispatcher_enqueue(&engine->dispatcher, exchange)) {
    onc_connection_refuse(connection, ONC_QUEUE_FULL);
  } else {
    engine->enqueued = true;
    onc_time first = onc_sooner(exchange->job.arrived + engine->settings.queue_timeout,
                                engine->now + engine->settings.request_timeout);
    engine->warden.due = onc_sooner(engine->warden.due, first);
  }
}

/* Returns when the next request may have waited too long. */
static onc_time shed(onc_engine *engine) {
  for (;;) {
    onc_pool *pool = &onc_dispatcher_lock(&engine->dispatcher)->pool;
    onc_job *oldest = onc_oldest_job(&pool->queue);
    onc_time due = oldest ? oldest->arrived + engine->settings.queue_timeout : ONC_NEVER;
    if (due <= engine->now) onc_pool_withdraw(pool, oldest);
    onc_dispatcher_unlock(&engine->dispatcher);
    if (due > engine->now) return due;
    onc_connection_refuse(onc_exchange_of(oldest)->connection, ONC_LONG_WAIT);
  }
}

/* Returns a new reference to a running request whose deadline has come, or NULL and the next deadline. */
static onc_exchange *find_late(onc_engine *engine, onc_time *next) {
  onc_pool *pool = &onc_dispatcher_lock(&engine->dispatcher)->pool;
  onc_exchange *late = NULL;
  *next = pool->queued > 0 ? engine->now + engine->settings.request_timeout : ONC_NEVER;
  ONC_EACH(link, &pool->runners[ONC_RUNNER_BUSY]) {
    onc_exchange *exchange = onc_exchange_of(ONC_OWNER(link, onc_runner, link)->job);
    *next = onc_sooner(*next, exchange->deadline);
    if (exchange->deadline > engine->now) continue;
    exchange->deadline = SPENT;
    late = onc_exchange_retain(exchange);
    break;
  }
  onc_dispatcher_unlock(&engine->dispatcher);
  return late;
}

/* The app thread undoes the count of overdue requests under the same lock. */
static bool mark(onc_exchange *exchange, onc_lateness lateness, onc_time deadline) {
  onc_engine *engine = exchange->engine;
  onc_dispatcher_lock(&engine->dispatcher);
  bool running = !exchange->job.ended;
  if (running) {
    atomic_store(&exchange->lateness, lateness);
    exchange->deadline = deadline;
    if (lateness == ONC_OVERDUE) atomic_fetch_add(&engine->slot->vitals.overdue, 1);
  }
  onc_dispatcher_unlock(&engine->dispatcher);
  return running;
}

static void tell(const onc_exchange *exchange, onc_notice_kind kind, const char *what) {
  char title[ONC_TITLE_SIZE];
  onc_engine_signal(exchange->engine, kind, exchange->serial, "%s %s %.1fs",
                    onc_exchange_title(exchange, title), what,
                    (double)(exchange->engine->now - exchange->job.started) / (double)ONC_SECOND);
}

/* A request whose client has left still takes a thread, so it times out too. */
static void time_out(onc_exchange *exchange) {
  onc_engine *engine = exchange->engine;
  bool connected = !atomic_load(&exchange->hung_up);
  if (connected ? !onc_mailbox_forestall(&engine->mailbox, exchange, &exchange->connection->output)
                : atomic_load(&exchange->answered))
    return;
  mark(exchange, ONC_TIMED_OUT, engine->now + engine->settings.request_timeout_grace);
  onc_count(&engine->slot->totals.timed_out, 1);
  tell(exchange, ONC_NOTICE_TIMED_OUT, "timed out after");
  if (connected) onc_connection_refuse(exchange->connection, ONC_SLOW_APP);
}

static onc_time enforce_deadlines(onc_engine *engine) {
  onc_time next;
  for (onc_exchange *late; (late = find_late(engine, &next)); onc_exchange_release(late)) {
    if (atomic_load(&late->lateness) == ONC_ON_TIME)
      time_out(late);
    else if (mark(late, ONC_OVERDUE, ONC_NEVER))
      tell(late, ONC_NOTICE_OVERDUE, "is still running after");
  }
  return next;
}

void onc_warden_advance(onc_engine *engine) {
  onc_warden *warden = &engine->warden;
  bool moved = atomic_load(&warden->deadline_moved) && atomic_exchange(&warden->deadline_moved, false);
  if (!moved && engine->now < warden->due) return;
  warden->due = shed(engine);
  warden->due = onc_sooner(warden->due, enforce_deadlines(engine));
}

/* Streams count as progress only if every running request is one that writes. */
static onc_time progressed_at(const onc_pool *pool) {
  onc_time oldest = ONC_NEVER;
  ONC_EACH(link, &pool->runners[ONC_RUNNER_BUSY]) {
    onc_job *job = ONC_OWNER(link, onc_runner, link)->job;
    if (!job->health) oldest = onc_sooner(oldest, atomic_load(&onc_exchange_of(job)->progressed));
  }
  return oldest == ONC_NEVER ? 0 : oldest;
}

/* Requests that were shed or whose clients left still count, but only while the next one would wait too. A
 * runner that stays on its way cannot get the GVL. */
static onc_time blocked_since(onc_engine *engine) {
  onc_pool *pool = &onc_dispatcher_lock(&engine->dispatcher)->pool;
  if (!onc_pool_full(pool) && onc_pool_settled(pool)) onc_pool_relieve(pool);
  onc_time since = onc_later(pool->blocked_since, progressed_at(pool));
  onc_dispatcher_unlock(&engine->dispatcher);
  return since;
}

bool onc_warden_stuck(onc_engine *engine) {
  bool stuck = engine->now - blocked_since(engine) >= engine->settings.stuck_after;
  if (atomic_exchange(&engine->slot->vitals.stuck, stuck) != stuck)
    onc_engine_signal(engine, stuck ? ONC_NOTICE_STUCK : ONC_NOTICE_UNSTUCK, 0, "-");
  return stuck;
}

void onc_warden_reclaim_thread(onc_engine *engine) {
  onc_dispatcher *dispatcher = &engine->dispatcher;
  if (!onc_dispatcher_backlogged(dispatcher) ||
      onc_dispatcher_obstacle(dispatcher, engine->now) != ONC_CEILING)
    return;
  ONC_EACH(link, &engine->waits[ONC_WAIT_WRITE].timers) {
    onc_connection *connection = ONC_OWNER(link, onc_connection, timer.link);
    if (engine->now - connection->timer.since < engine->settings.busy_write_timeout) return;
    if (!connection->exchange || !atomic_load(&connection->exchange->awaited)) continue;
    onc_connection_report(connection, "Cut off",
                          "its client paused for busy_write_timeout, and others need its thread");
    onc_socket_discard(connection->watch.fd);
    onc_connection_close(connection);
    return;
  }
}

bool onc_warden_allow(onc_exchange *exchange, onc_time duration) {
  onc_engine *engine = exchange->engine;
  onc_dispatcher_lock(&engine->dispatcher);
  bool on_time = exchange->deadline != SPENT && atomic_load(&exchange->lateness) == ONC_ON_TIME;
  if (on_time) exchange->deadline = onc_sooner(onc_now() + duration, ONC_NEVER);
  onc_dispatcher_unlock(&engine->dispatcher);
  atomic_store(&engine->warden.deadline_moved, true);
  onc_alarm_set(&engine->alarm, 0);
  return on_time;
}
