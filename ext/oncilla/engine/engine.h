/* One server within one process: its I/O thread, connections and handlers.
 *
 *   create --> listen* --> start --> [retire] --> [drain] --> [close_streams] --> halt --> destroy
 *
 * One thread at a time makes these calls. App threads use threads/app_thread.h and
 * exchange/response_writer.h. */
#ifndef ONC_ENGINE_ENGINE_H
#define ONC_ENGINE_ENGINE_H

#include "engine/fork_guard.h"

typedef struct {
  onc_context *context;
  pthread_t thread;
  bool running;
  onc_fork_guard fork_guard;
  onc_handler probes;
  onc_loop loop;
} onc_engine;

/* The arguments are those of onc_context_create. These three return NULL or false, with errno set, on
 * failure. */
onc_engine *onc_engine_create(const onc_settings *settings, int notices, const onc_shared_state *shared,
                              int slot);
/* Accepts from a duplicate of `fd`. */
bool onc_engine_listen(onc_engine *engine, int fd, onc_listen_options options);
bool onc_engine_start(onc_engine *engine);

/* Borrowed. NULL if the engine answers only probes. */
onc_dispatcher *onc_engine_dispatcher(const onc_engine *engine);

/* Accepts what is waiting, stops listening, and passes each connection to other workers once it is idle.
 * Becomes a drain if nobody takes them. */
void onc_engine_retire(onc_engine *engine);
/* Accepts what is waiting, stops listening, and ends each connection after its next response. */
void onc_engine_drain(onc_engine *engine);
void onc_engine_close_streams(onc_engine *engine);
/* Goes on serving, but leaves requests that are likely to be streams in the hand-off socket. */
void onc_engine_defer_streams(onc_engine *engine);
/* From when it retires or drains, ends the requests that arrived before this time, and waits for none of
 * them. */
void onc_engine_cut_off_before(onc_engine *engine, onc_time arrival);
onc_drain_counts onc_engine_drain_counts(onc_engine *engine);
/* Closes every socket, ends the I/O thread and dismisses the app threads. May be repeated. */
void onc_engine_halt(onc_engine *engine);
/* After the halt. The method and path of each request that it or `close_streams` cut off, one to a line. */
onc_slice onc_engine_cut_off(const onc_engine *engine);
/* Halts first. Exchanges and app threads may outlast it. */
void onc_engine_destroy(onc_engine *engine);

#endif
