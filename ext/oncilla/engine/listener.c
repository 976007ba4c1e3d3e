#include "engine/listener.h"

#include <errno.h>
#include <stdlib.h>

#include "engine/connection.h"
#include "io/descriptor.h"

#define ACCEPTS_PER_TURN 64
/* More than any backlog holds, but an end even if clients connect as fast as they are accepted. */
#define ACCEPTS_AT_CLOSE 100000
#define PAUSE (100 * ONC_MILLISECOND)
/* Long enough for a worker that is awake to take a connection, and short enough to go unnoticed if none does.
 */
#define DEFERRAL ONC_MILLISECOND
#define PAUSE_NOTICE_INTERVAL (10 * ONC_SECOND)

static onc_listener *listener_at(onc_link *link) { return ONC_OWNER(link, onc_listener, link); }

/* A listener that is not accepted from stays readable, so watching it would spin. */
static void look_away(onc_engine *engine, onc_time duration) {
  ONC_EACH(link, &engine->listeners) onc_poller_remove(engine->poller, &listener_at(link)->watch);
  engine->accept_again = engine->now + duration;
}

static void defer(onc_engine *engine) {
  look_away(engine, DEFERRAL);
  engine->deferring = true;
  engine->accepted_by_then = atomic_load(&engine->board.scores->accepted);
}

static void pause_accepting(onc_engine *engine, int error) {
  look_away(engine, PAUSE);
  if (engine->now < engine->next_pause_notice) return;
  engine->next_pause_notice = engine->now + PAUSE_NOTICE_INTERVAL;
  onc_engine_notice(engine, "Cannot accept connections for now: %s.%s", strerror(error),
                    error == EMFILE ? " Raise the limit with `ulimit -n`." : "");
}

/* Returns whether more may be waiting. */
static bool accept_one(onc_listener *listener) {
  onc_engine *engine = listener->engine;
  onc_peer peer;
  int fd = onc_socket_accept(listener->watch.fd, &peer);
  if (fd >= 0 && listener->options.no_delay) onc_socket_send_at_once(fd);
  if (fd >= 0 && onc_connection_open(engine, fd, &peer, listener->options.tls)) {
    atomic_fetch_add_explicit(&engine->board.scores->accepted, 1, memory_order_relaxed);
    return true;
  }
  if (onc_socket_lost_one_client(errno)) return true;
  if (!onc_would_block()) pause_accepting(engine, errno);
  return false;
}

static void accept_from_all(onc_engine *engine, int most) {
  ONC_EACH(link, &engine->listeners)
  for (int i = 0; i < most && accept_one(listener_at(link)); i++) continue;
}

static void on_ready(onc_watch *watch, unsigned events) {
  (void)events;
  onc_listener *listener = ONC_OWNER(watch, onc_listener, watch);
  onc_engine *engine = listener->engine;
  for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
    if (!listener->options.exclusive && !engine->probes &&
        onc_scoreboard_has_better(engine->board.scores, engine->slot)) {
      defer(engine);
      return;
    }
    if (!accept_one(listener)) return;
  }
}

bool onc_listener_open(onc_engine *engine, int fd, onc_listen_options options) {
  onc_listener *listener = malloc(sizeof *listener);
  if (!listener) return false;
  *listener = (onc_listener){
      .watch = {.ready = on_ready, .fd = onc_duplicate(fd)}, .engine = engine, .options = options};
  onc_tls_context_retain(options.tls);
  onc_list_append(&engine->listeners, &listener->link);
  return listener->watch.fd >= 0 && onc_configure(listener->watch.fd) &&
         onc_poller_set(engine->poller, &listener->watch, ONC_READABLE);
}

onc_tls_context *onc_listeners_tls_for(onc_engine *engine, int fd) {
  onc_tls_context *tls = NULL;
  onc_match best = ONC_NO_MATCH;
  ONC_EACH(link, &engine->listeners) {
    onc_match match = onc_socket_match(fd, listener_at(link)->watch.fd);
    if (match <= best) continue;
    best = match;
    tls = listener_at(link)->options.tls;
  }
  return tls;
}

void onc_listeners_resume(onc_engine *engine) {
  bool deferred_in_vain =
      engine->deferring && engine->accepted_by_then == atomic_load(&engine->board.scores->accepted);
  engine->deferring = false;
  engine->accept_again = ONC_NEVER;
  ONC_EACH(link, &engine->listeners) {
    if (onc_poller_set(engine->poller, &listener_at(link)->watch, ONC_READABLE)) continue;
    pause_accepting(engine, errno);
    return;
  }
  if (deferred_in_vain) accept_from_all(engine, ACCEPTS_PER_TURN);
}

void onc_listeners_accept_backlog(onc_engine *engine) {
  if (atomic_load(&engine->board.scores->stopping) || atomic_load(&engine->slot->listeners_end)) {
    ONC_EACH(link, &engine->listeners)
    if (listener_at(link)->options.exclusive) onc_socket_ignore_new_clients(listener_at(link)->watch.fd);
  }
  accept_from_all(engine, ACCEPTS_AT_CLOSE);
}

void onc_listeners_close(onc_engine *engine) {
  for (onc_link *link; (link = onc_list_shift(&engine->listeners));) {
    onc_listener *listener = listener_at(link);
    onc_poller_remove(engine->poller, &listener->watch);
    onc_close(&listener->watch.fd);
    onc_tls_context_release(listener->options.tls);
    free(listener);
  }
}
