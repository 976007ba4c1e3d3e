/* The steps by which an engine's connections end. Call these with the context's `io_lock` held. */
#ifndef ONC_ENGINE_DRAIN_H
#define ONC_ENGINE_DRAIN_H

#include "engine/listener.h"
#include "exchange/drain_counts.h"

/* All zeroes while serving. */
typedef struct {
  atomic_bool closes_streams;   /* Any thread may set this. */
  onc_buffer cut_off;           /* The method and path of each request that it has ended, one to a line. */
  _Atomic onc_time cuts_before; /* From any thread. Requests that arrived earlier have had their time. */
} onc_drain;

/* In each turn. Catches up with the phase that has been ordered. */
void onc_drain_advance(onc_drain *drain, onc_listeners *listeners);
onc_drain_counts onc_drain_count(onc_reactor *reactor);

#endif
