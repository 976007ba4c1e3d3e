/* A handler that sends new requests to the hand-off socket, in two cases. Another worker has notably fewer
 * streams. Or this process is waiting for its streams so as to restart, and the request may become one more:
 * that is left to the next program. What cannot be sent goes to the app after all. I/O thread only, except as
 * noted. */
#ifndef ONC_ENGINE_DIVERSION_H
#define ONC_ENGINE_DIVERSION_H

#include "engine/hand_off.h"
#include "handlers/app.h"

#define ONC_STREAM_ROUTES 64

typedef struct {
  onc_handler handler;
  onc_hand_off *hand_off;
  onc_link claimed;                          /* Jobs, until the end of the turn. */
  uint64_t stream_routes[ONC_STREAM_ROUTES]; /* Hashes, of those seen while it waits to restart. */
  size_t routes_seen;
  onc_time next_look;
} onc_diversion;

void onc_diversion_init(onc_diversion *diversion, onc_hand_off *hand_off);
/* Once in each turn, after all input. */
void onc_diversion_advance(onc_diversion *diversion);

#endif
