/* What the I/O thread, the app threads and the exchanges of one server share. It is freed by counting
 * references, since the app may outlast the server. */
#ifndef ONC_EXCHANGE_CONTEXT_H
#define ONC_EXCHANGE_CONTEXT_H

#include "cache/cache_store.h"
#include "config/settings.h"
#include "exchange/response_queue.h"
#include "io/wakeup.h"
#include "log/log_line.h"
#include "log/log_writer.h"
#include "log/notices.h"
#include "log/route_stats.h"
#include "scoreboard/client_counts.h"

/* In place of a worker's slot, for a server that answers probes. */
#define ONC_PROBES (-1)

/* The longest that a finished response waits so as to leave together with others. */
#define ONC_BATCH_DELAY ONC_MILLISECOND

typedef struct {
  /* Constant once the I/O thread has started. */
  onc_settings settings;
  onc_shared_state shared;
  onc_slot *slot;
  onc_log_writer *gvl_log; /* Or NULL. */
  onc_cache_store *cache;  /* Or NULL. */
  unsigned forks;          /* Between the first process and the one that made this. */

  /* Any thread. */
  _Atomic uint64_t references;
  onc_spool uploads, outputs;
  onc_wakeup wakeup; /* The I/O thread's. */
  onc_response_queue responses;
  onc_log_writer *_Atomic access_log; /* NULL, or constant. */
  atomic_bool deadline_moved;
  onc_route_stats routes;
  onc_interpreter interpreter;

  /* The I/O thread holds this except while it sleeps, so another thread can find its state at rest. It comes
   * before every other lock. */
  pthread_mutex_t io_lock;
  onc_notices notices;
} onc_context;

/* Copies the settings, and uses duplicates of the descriptors. NULL, with errno set, on failure. */
onc_context *onc_context_create(const onc_settings *settings, int notices, const onc_shared_state *shared,
                                int slot);
onc_context *onc_context_retain(onc_context *context);
void onc_context_release(onc_context *context);
/* For when nothing is left that would use the notices or the hand-off socket. */
void onc_context_close_descriptors(onc_context *context);

/* Before the start, and again to reopen. Writes the access log to a duplicate of `fd`. */
bool onc_context_log_to(onc_context *context, int fd);
/* Before the start. Writes the GVL log to files in this folder. */
bool onc_context_log_gvl_to(onc_context *context, const char *folder);
void onc_context_flush_logs(onc_context *context);
/* Ends the logs' threads and closes what is left, as the last release would. Only once the I/O thread and the
 * app threads have ended, though the app may still hold an exchange. */
void onc_context_close(onc_context *context);

/* In the child of every fork. */
void onc_contexts_note_fork(void);
/* True in a child that the app has forked. No other call on the context, or on what holds it, is safe there.
 */
bool onc_context_inherited_by_fork(const onc_context *context);

#endif
