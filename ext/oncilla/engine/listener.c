#include "engine/listener.h"

#include <errno.h>
#include <stdlib.h>

#include "connection/h1_session.h"
#include "io/descriptor.h"

#define ACCEPTS_PER_TURN 64
/* More than any backlog holds, but an end even if clients connect as fast as they are accepted. */
#define ACCEPTS_AT_CLOSE 100000
#define PAUSE (100 * ONC_MILLISECOND)
/* Long enough for a worker that is awake to take a connection, and short enough to go unnoticed if none does.
 */
#define DEFERRAL ONC_MILLISECOND
#define PAUSE_NOTICE_INTERVAL (10 * ONC_SECOND)

typedef struct {
  onc_watch watch;
  onc_link link;
  onc_listeners *all;
  onc_listen_options options;
} onc_listener;

static onc_listener *listener_at(onc_link *link) { return ONC_OWNER(link, onc_listener, link); }

static onc_scoreboard *scores_of(const onc_listeners *listeners) {
  return listeners->reactor->context->shared.scores;
}

/* A listener that is not accepted from stays readable, so watching it would spin. */
static void unwatch(onc_listeners *listeners, onc_time duration) {
  ONC_EACH(link, &listeners->list) onc_poller_remove(listeners->reactor->poller, &listener_at(link)->watch);
  listeners->accept_again = listeners->reactor->now + duration;
}

static void defer(onc_listeners *listeners) {
  unwatch(listeners, DEFERRAL);
  listeners->deferring = true;
  listeners->accepted_by_then = atomic_load(&scores_of(listeners)->accepted);
}

static void pause_accepting(onc_listeners *listeners, int error) {
  onc_reactor *reactor = listeners->reactor;
  unwatch(listeners, PAUSE);
  if (reactor->now < listeners->next_pause_notice) return;
  listeners->next_pause_notice = reactor->now + PAUSE_NOTICE_INTERVAL;
  onc_warn(&reactor->context->notices, "Cannot accept connections for now: %s.%s", strerror(error),
           error == EMFILE ? " Raise the limit with `ulimit -n`." : "");
}

/* Returns whether more may be waiting. */
static bool accept_one(onc_listener *listener) {
  onc_peer peer;
  int fd = onc_socket_accept(listener->watch.fd, &peer);
  if (fd >= 0 && listener->options.no_delay) onc_socket_send_at_once(fd);
  onc_h1_session *h1 = fd >= 0 ? onc_h1_open(listener->all->reactor, fd, &peer, listener->options.tls) : NULL;
  if (h1) {
    onc_connection_count(h1->session.connection, true);
    atomic_fetch_add_explicit(&scores_of(listener->all)->accepted, 1, memory_order_relaxed);
    return true;
  }
  if (onc_socket_lost_one_client(errno)) return true;
  if (!onc_would_block()) pause_accepting(listener->all, errno);
  return false;
}

static void accept_from_all(onc_listeners *listeners, int most) {
  ONC_EACH(link, &listeners->list) {
    for (int i = 0; i < most && accept_one(listener_at(link)); i++) continue;
  }
}

static void on_ready(onc_watch *watch, unsigned events) {
  (void)events;
  onc_listener *listener = ONC_OWNER(watch, onc_listener, watch);
  onc_listeners *all = listener->all;
  bool may_defer = all->balanced && !listener->options.exclusive;
  for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
    if (may_defer && onc_scoreboard_has_better(scores_of(all), all->reactor->context->slot,
                                               all->reactor->context->settings.http2)) {
      defer(all);
      return;
    }
    if (!accept_one(listener)) return;
  }
}

void onc_listeners_init(onc_listeners *listeners, onc_reactor *reactor, bool balanced) {
  *listeners = (onc_listeners){.reactor = reactor, .balanced = balanced, .accept_again = ONC_NEVER};
  onc_link_init(&listeners->list);
}

bool onc_listeners_add(onc_listeners *listeners, int fd, onc_listen_options options) {
  onc_listener *listener = malloc(sizeof *listener);
  if (!listener) return false;
  *listener = (onc_listener){
      .watch = {.ready = on_ready, .fd = onc_duplicate(fd)}, .all = listeners, .options = options};
  onc_tls_context_retain(options.tls);
  onc_list_append(&listeners->list, &listener->link);
  return listener->watch.fd >= 0 && onc_configure(listener->watch.fd) &&
         onc_poller_set(listeners->reactor->poller, &listener->watch, ONC_READABLE);
}

onc_tls_context *onc_listeners_tls_for(onc_listeners *listeners, int fd) {
  onc_tls_context *tls = NULL;
  onc_match best = ONC_NO_MATCH;
  ONC_EACH(link, &listeners->list) {
    onc_match match = onc_socket_match(fd, listener_at(link)->watch.fd);
    if (match <= best) continue;
    best = match;
    tls = listener_at(link)->options.tls;
  }
  return tls;
}

uint32_t onc_listeners_certificate_expiry(onc_listeners *listeners) {
  uint32_t soonest = 0;
  ONC_EACH(link, &listeners->list) {
    onc_tls_context *tls = listener_at(link)->options.tls;
    uint32_t expiry = tls ? onc_tls_context_expiry(tls) : 0;
    if (expiry > 0 && (soonest == 0 || expiry < soonest)) soonest = expiry;
  }
  return soonest;
}

void onc_listeners_advance(onc_listeners *listeners) {
  if (listeners->reactor->now < listeners->accept_again) return;
  bool deferred_in_vain =
      listeners->deferring && listeners->accepted_by_then == atomic_load(&scores_of(listeners)->accepted);
  listeners->deferring = false;
  listeners->accept_again = ONC_NEVER;
  ONC_EACH(link, &listeners->list) {
    if (onc_poller_set(listeners->reactor->poller, &listener_at(link)->watch, ONC_READABLE)) continue;
    pause_accepting(listeners, errno);
    return;
  }
  if (deferred_in_vain) accept_from_all(listeners, ACCEPTS_PER_TURN);
}

void onc_listeners_accept_backlog(onc_listeners *listeners) {
  if (atomic_load(&scores_of(listeners)->stopping) ||
      atomic_load(&listeners->reactor->context->slot->listeners_end)) {
    ONC_EACH(link, &listeners->list) {
      if (listener_at(link)->options.exclusive) onc_socket_ignore_new_clients(listener_at(link)->watch.fd);
    }
  }
  accept_from_all(listeners, ACCEPTS_AT_CLOSE);
}

void onc_listeners_close(onc_listeners *listeners) {
  for (onc_link *link; (link = onc_list_shift(&listeners->list));) {
    onc_listener *listener = listener_at(link);
    onc_poller_remove(listeners->reactor->poller, &listener->watch);
    onc_close(&listener->watch.fd);
    onc_tls_context_release(listener->options.tls);
    free(listener);
  }
}

void onc_listeners_after_fork(onc_listeners *listeners) {
  ONC_EACH(link, &listeners->list) onc_close(&listener_at(link)->watch.fd);
}
