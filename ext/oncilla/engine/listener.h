/* The listening sockets of one engine. The I/O thread owns them while it runs. */
#ifndef ONC_ENGINE_LISTENER_H
#define ONC_ENGINE_LISTENER_H

#include "connection/reactor.h"

typedef struct {
  onc_tls_context *tls; /* Or NULL. The listener takes its own reference. */
  bool exclusive;       /* The server has opened it for this worker alone, and closes it in the end. */
  bool no_delay;        /* Set TCP_NODELAY on each client, since the socket is not ours to change. */
} onc_listen_options;

typedef struct {
  onc_reactor *reactor;
  onc_link list;
  bool balanced;         /* It leaves new connections to a worker that would serve them better. */
  onc_time accept_again; /* ONC_NEVER unless accepting is paused. */
  onc_time next_pause_notice;
  bool deferring;            /* The pause is to let another worker accept. */
  uint32_t accepted_by_then; /* The scoreboard's count when it began. */
} onc_listeners;

void onc_listeners_init(onc_listeners *listeners, onc_reactor *reactor, bool balanced);
/* Listens on a duplicate of `fd`. False, with errno set, on failure. */
bool onc_listeners_add(onc_listeners *listeners, int fd, onc_listen_options options);
/* For a connection that another process has accepted. NULL if its listener speaks plain HTTP, or is unknown.
 */
onc_tls_context *onc_listeners_tls_for(onc_listeners *listeners, int fd);
/* When the first of their certificates expires, in seconds since 1970. Zero if they have none. */
uint32_t onc_listeners_certificate_expiry(onc_listeners *listeners);
/* In each turn. Ends a pause once `accept_again` has come. */
void onc_listeners_advance(onc_listeners *listeners);
/* Closing a listener resets the connections that wait on it, so a drain calls this first. */
void onc_listeners_accept_backlog(onc_listeners *listeners);
/* Not while a batch of events is being handled. */
void onc_listeners_close(onc_listeners *listeners);
/* In a forked child. Only closes descriptors. */
void onc_listeners_after_fork(onc_listeners *listeners);

#endif
