/* Moves connections between workers. I/O thread only.
 *
 * A message holds the socket and every byte that has been read from it but not answered, so the receiver goes
 * on as if it had read them itself. A request leaves this worker's queue before it is sent and returns to it
 * if the send fails, so it is always in exactly one place. */
#ifndef ONC_ENGINE_HAND_OFF_H
#define ONC_ENGINE_HAND_OFF_H

#include "engine/board.h"
#include "engine/exchange.h"

/* What a request has been through. All zeroes for one that has not been queued anywhere. */
typedef struct {
  onc_time arrived;
  uint32_t hops;
  uint32_t body_wait; /* In microseconds. */
} onc_journey;

typedef struct {
  onc_watch watch;
  onc_time listen_again; /* ONC_NEVER unless it is leaving the socket to others for a moment. */
  bool until_vacant;     /* It left the socket for being busy, and not for an error that would only repeat. */
  onc_time look_again;   /* When it next tries to send. */
  onc_time blocked_since; /* ONC_NEVER while idle connections are getting away. */
} onc_hand_off;

/* False, with errno set, on failure. */
bool onc_hand_off_init(onc_engine *engine);
/* At the end of each turn: sends what should go, and listens if it should. */
void onc_hand_off_advance(onc_engine *engine);
/* For a retiring engine. False if the idle connection has to stay for now. One that can never move, being a
 * TLS session or too large for a message, gets a last chance to bring a request. */
bool onc_hand_off_idle(onc_connection *connection);
/* Whether connections that this engine must serve are still in the socket. */
bool onc_hand_off_pending(onc_engine *engine);

/* For the master, before it closes a worker's own listener: turns new clients away, and passes on those that
 * wait. False if some may still be waiting, for lack of room or descriptors. */
bool onc_hand_off_backlog(const onc_board *board, int listener, bool secure);

static inline onc_time onc_hand_off_deadline(const onc_hand_off *hand_off) {
  return onc_sooner(hand_off->listen_again, hand_off->look_again);
}

#endif
