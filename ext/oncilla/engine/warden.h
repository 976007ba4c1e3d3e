/* Keeps queue_timeout, request_timeout and stuck_after. I/O thread only, except as noted. */
#ifndef ONC_ENGINE_WARDEN_H
#define ONC_ENGINE_WARDEN_H

#include "engine/exchange.h"

typedef struct {
  onc_time due;               /* No limit can be reached before. */
  atomic_bool deadline_moved; /* From any thread. */
} onc_warden;

/* Queues a whole request, or refuses it. */
void onc_warden_admit(onc_connection *connection);
/* At the end of each turn. */
void onc_warden_advance(onc_engine *engine);
/* Works out whether the worker is stuck, and publishes that. */
bool onc_warden_stuck(onc_engine *engine);

/* While requests wait for a thread, ends one response whose thread waits for a client that has paused. */
void onc_warden_reclaim_thread(onc_engine *engine);

/* Any thread. Gives a running request so much time from now. False if its deadline has struck. */
bool onc_warden_allow(onc_exchange *exchange, onc_time duration);

#endif
