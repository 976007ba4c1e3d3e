/* One server within one process: its I/O thread, connections and queue.
 *
 *   create --> listen* --> start --> [retire] --> [drain] --> [close_streams] --> halt --> release
 *
 * One thread at a time makes these calls. App threads use seat.h and reply.h. */
#ifndef ONC_ENGINE_ENGINE_H
#define ONC_ENGINE_ENGINE_H

#include "engine/board.h"
#include "engine/settings.h"
#include "io/tls.h"

typedef struct onc_engine onc_engine;

/* What a drain is still waiting for. */
typedef struct {
  size_t requests; /* Being received, waiting, running or being delivered. */
  size_t streams;  /* Responses that may never end. */
  size_t idle;     /* Connections and listeners that carry no request. */
} onc_census;

typedef struct {
  onc_tls_context *tls; /* Or NULL. The listener takes its own reference. */
  bool exclusive;       /* The server has opened it for this worker alone, and closes it in the end. */
  bool no_delay;        /* Set TCP_NODELAY on each client, since the socket is not ours to change. */
} onc_listen_options;

/* In place of a slot, for an engine that answers probes. */
#define ONC_PROBES (-1)

/* Copies the settings, and makes its own view of the board. The engine writes lines for the log to a
 * duplicate of `notices`, a pipe, and drops those that do not fit. These three return NULL or false, with
 * errno set, on failure. */
onc_engine *onc_engine_create(const onc_settings *settings, int notices, const onc_board *board, int slot);
/* Accepts from a duplicate of `fd`. */
bool onc_engine_listen(onc_engine *engine, int fd, onc_listen_options options);
bool onc_engine_start(onc_engine *engine);
/* Before the start, and again to reopen. Writes the access log to a duplicate of `fd`. */
bool onc_engine_log_to(onc_engine *engine, int fd);
/* Before the start. Writes the GVL log to files in this folder. */
bool onc_engine_log_gvl_to(onc_engine *engine, const char *folder);

/* Accepts what is waiting, stops listening, and passes each connection to other workers once it is idle.
 * Becomes a drain if nobody takes them. */
void onc_engine_retire(onc_engine *engine);
/* Accepts what is waiting, stops listening, and ends each connection after its next response. */
void onc_engine_drain(onc_engine *engine);
void onc_engine_close_streams(onc_engine *engine);
onc_census onc_engine_census(onc_engine *engine);
/* Closes every socket, ends the I/O thread and dismisses the runners. May be repeated. */
void onc_engine_halt(onc_engine *engine);

/* After the halt. The method and path of each request that it or `close_streams` cut off, one to a line. */
onc_slice onc_engine_cut_off(const onc_engine *engine);

/* Any thread. Exchanges and runners hold references too, since the app may outlast a halt. */
onc_engine *onc_engine_retain(onc_engine *engine);
void onc_engine_release(onc_engine *engine);

const onc_settings *onc_engine_settings(const onc_engine *engine);

/* True in a child that the app has forked. No other call on the engine, or on what came from it, is safe
 * there. */
bool onc_engine_forsaken(const onc_engine *engine);

#endif
