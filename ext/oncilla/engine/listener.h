/* Listening sockets. The I/O thread owns them while it runs. */
#ifndef ONC_ENGINE_LISTENER_H
#define ONC_ENGINE_LISTENER_H

#include "engine/state.h"

typedef struct {
  onc_watch watch;
  onc_link link;
  onc_engine *engine;
  onc_listen_options options;
} onc_listener;

/* Listens on a duplicate of `fd`. False, with errno set, on failure. */
bool onc_listener_open(onc_engine *engine, int fd, onc_listen_options options);
/* For a connection that another process has accepted. NULL if its listener speaks plain HTTP, or is unknown.
 */
onc_tls_context *onc_listeners_tls_for(onc_engine *engine, int fd);
/* Ends a pause, once `accept_again` has come. */
void onc_listeners_resume(onc_engine *engine);
/* Closing a listener resets the connections that wait on it, so a drain calls this first. */
void onc_listeners_accept_backlog(onc_engine *engine);
/* Not while a batch of events is being handled. */
void onc_listeners_close(onc_engine *engine);

#endif
