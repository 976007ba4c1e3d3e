/* The I/O thread. Each turn sleeps in the poller, then serves responses, sockets and deadlines. */
#ifndef ONC_ENGINE_LOOP_H
#define ONC_ENGINE_LOOP_H

#include "engine/drain.h"
#include "engine/worker.h"

/* All that the thread owns. Others may touch it under the context's `io_lock`. */
typedef struct {
  onc_listeners listeners;
  onc_drain drain;
  onc_worker *worker; /* NULL if it answers only probes. */
  onc_reactor reactor;
} onc_loop;

/* The thread's body, given its loop. Returns once it has been told to halt and its connections are closed. */
void *onc_loop_run(void *argument);
/* In a forked child. Only closes descriptors. */
void onc_loop_after_fork(onc_loop *loop);

#endif
