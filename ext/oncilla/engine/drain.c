#include "engine/drain.h"

#include "connection/connection.h"

/* A connection that has been quiet for only a moment may have a request on its way, so it gets a grace
 * period. */
static void shorten(onc_reactor *reactor, onc_wait wait) {
  onc_timer_list *list = &reactor->waits[wait];
  list->duration = onc_sooner(list->duration, reactor->context->settings.idle_shutdown_grace);
}

static void stop_listening(onc_listeners *listeners) {
  onc_listeners_accept_backlog(listeners);
  onc_listeners_close(listeners);
  atomic_store(&listeners->reactor->context->slot->state, ONC_SLOT_LEAVING);
  shorten(listeners->reactor, ONC_WAIT_CLOSE);
  ONC_EACH(link, &listeners->reactor->connections) {
    onc_session *session = onc_connection_at(link)->session;
    if (session && session->protocol->retire) session->protocol->retire(session);
  }
}

static void cut_off(onc_drain *drain, onc_connection *connection, bool halts) {
  onc_session *session = connection->session;
  if (session && session->protocol->cut_off)
    session->protocol->cut_off(session, halts ? ONC_NEVER : drain->cuts_before, drain->closes_streams,
                               &drain->cut_off);
  if (halts) onc_connection_close(connection);
}

void onc_drain_advance(onc_drain *drain, onc_listeners *listeners) {
  onc_reactor *reactor = listeners->reactor;
  onc_phase ordered = atomic_load(&reactor->ordered_phase);
  if (ordered == ONC_SERVING) return;
  if (reactor->phase == ONC_SERVING && ordered != ONC_HALTING) stop_listening(listeners);
  reactor->phase = ordered;
  if (ordered != ONC_RETIRING) {
    shorten(reactor, ONC_WAIT_FIRST_BYTE);
    shorten(reactor, ONC_WAIT_NEXT_REQUEST);
  }
  if (ordered != ONC_HALTING && !drain->closes_streams && drain->cuts_before == 0) return;
  ONC_EACH(link, &reactor->connections) cut_off(drain, onc_connection_at(link), ordered == ONC_HALTING);
}

onc_drain_counts onc_drain_count(onc_reactor *reactor) {
  onc_drain_counts counts = {.idle = reactor->phase == ONC_SERVING};
  ONC_EACH(link, &reactor->connections) {
    const onc_connection *connection = onc_connection_at(link);
    if (connection->session)
      connection->session->protocol->count(connection->session, &counts);
    else
      ++*(connection->state == ONC_LINGERING ? &counts.idle : &counts.requests);
  }
  return counts;
}
