#include "engine/drain.h"

#include "engine/listener.h"
#include "engine/transmit.h"

static onc_connection *connection_at(onc_link *link) { return ONC_OWNER(link, onc_connection, link); }

static bool streaming(const onc_connection *connection) {
  return connection->state == ONC_ANSWERING && atomic_load(&connection->exchange->open_ended);
}

/* A connection that has been quiet for only a moment may have a request on its way, so it gets a grace
 * period. */
static void shorten(onc_engine *engine, onc_wait wait) {
  onc_timer_list *list = &engine->waits[wait];
  list->duration = onc_sooner(list->duration, engine->settings.idle_shutdown_grace);
}

static void stop_listening(onc_engine *engine) {
  onc_listeners_accept_backlog(engine);
  onc_listeners_close(engine);
  atomic_store(&engine->slot->state, ONC_SLOT_LEAVING);
  shorten(engine, ONC_WAIT_CLOSE);
}

static bool nobody_takes_over(const onc_engine *engine) {
  return atomic_load(&engine->board.scores->stopping) ||
         engine->now - engine->hand_off.blocked_since > engine->settings.idle_shutdown_grace;
}

static void cut_off(onc_connection *connection) {
  char title[ONC_TITLE_SIZE];
  if (connection->exchange)
    onc_buffer_printf(&connection->engine->cut_off, "%s\n", onc_exchange_title(connection->exchange, title));
  (connection->state == ONC_ANSWERING ? onc_transmit_sever : onc_connection_close)(connection);
}

void onc_drain_advance(onc_engine *engine) {
  if (engine->phase == ONC_RETIRING && nobody_takes_over(engine)) onc_engine_order(engine, ONC_DRAINING);
  onc_phase ordered = atomic_load(&engine->ordered_phase);
  if (ordered == ONC_SERVING) return;
  if (engine->phase == ONC_SERVING && ordered != ONC_HALTING) stop_listening(engine);
  engine->phase = ordered;
  if (ordered != ONC_RETIRING) {
    shorten(engine, ONC_WAIT_FIRST_BYTE);
    shorten(engine, ONC_WAIT_NEXT_REQUEST);
  }
  if (ordered != ONC_HALTING && !atomic_load(&engine->severs_streams)) return;

  ONC_EACH(link, &engine->connections) {
    if (ordered == ONC_HALTING || streaming(connection_at(link))) cut_off(connection_at(link));
  }
}

onc_census onc_drain_census(onc_engine *engine) {
  /* Requests whose app code runs on, after their response or their client has gone. */
  onc_census census = onc_dispatcher_census(&engine->dispatcher);
  census.idle += engine->phase == ONC_SERVING || onc_hand_off_pending(engine);
  ONC_EACH(link, &engine->connections) {
    const onc_connection *connection = connection_at(link);
    if (connection->state == ONC_IDLE || connection->state == ONC_LINGERING)
      census.idle++;
    else if (streaming(connection) || connection->state == ONC_TUNNELING)
      census.streams++;
    else
      census.requests++;
  }
  return census;
}
