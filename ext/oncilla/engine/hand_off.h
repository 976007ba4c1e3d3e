/* Decides which connections move between workers, and sends and receives them. I/O thread only.
 *
 * A request leaves this worker's queue before it is sent and returns to it if the send fails, so it is always
 * in exactly one place. */
#ifndef ONC_ENGINE_HAND_OFF_H
#define ONC_ENGINE_HAND_OFF_H

#include "engine/listener.h"
#include "threads/dispatcher.h"

typedef struct {
  onc_reactor *reactor;
  onc_listeners *listeners;
  onc_dispatcher *dispatcher;
  onc_watch watch;
  onc_time listen_again; /* ONC_NEVER unless it is leaving the socket to others for a moment. */
  bool until_free;       /* It left the socket for being busy, and not for an error that would only repeat. */
  onc_time blocked_since;     /* ONC_NEVER while idle connections are getting away. */
  atomic_bool defers_streams; /* From any thread. What is in the socket is for the next program. */
} onc_hand_off;

/* Borrows its arguments. False, with errno set, on failure. */
bool onc_hand_off_init(onc_hand_off *hand_off, onc_listeners *listeners, onc_dispatcher *dispatcher);
/* At the end of each turn: sends what should go, and listens if it should. Returns when the next is due. */
onc_time onc_hand_off_advance(onc_hand_off *hand_off);
/* Whether connections that this worker must serve are still in the socket. */
bool onc_hand_off_pending(onc_hand_off *hand_off);

/* For the master, before it closes a worker's own listener: turns new clients away, and passes on those that
 * wait. False if some may still be waiting, for lack of room or descriptors. */
bool onc_hand_off_backlog(const onc_shared_state *shared, int listener, bool secure);
/* Any process. Makes `fd` a connection from loopback to whichever worker takes it. The caller still owns
 * `fd`. */
bool onc_hand_off_local(const onc_shared_state *shared, int fd);
/* Sends away a request that is in no queue, and so releases it. False if it has to stay. */
bool onc_hand_off_pass(onc_hand_off *hand_off, onc_exchange *exchange);

#endif
