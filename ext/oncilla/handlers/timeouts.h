/* Keeps queue_timeout, request_timeout, busy_write_timeout and stuck_after. I/O thread only. */
#ifndef ONC_HANDLERS_TIMEOUTS_H
#define ONC_HANDLERS_TIMEOUTS_H

#include "threads/dispatcher.h"

typedef struct {
  onc_dispatcher *dispatcher; /* Borrowed. */
  onc_time due;               /* No request can reach its timeout before. */
  onc_time next_limit_notice;
} onc_timeouts;

/* For a request that has just been queued. */
void onc_timeouts_watch(onc_timeouts *timeouts, const onc_exchange *exchange);
/* At the end of each turn. */
void onc_timeouts_advance(onc_timeouts *timeouts, onc_time now);

/* The next two are for conditions that no event announces, so they are called at intervals. */

/* Works out whether the worker is stuck, and publishes that. */
bool onc_timeouts_check_stuck(onc_timeouts *timeouts, onc_time now);
/* While requests wait for a thread, ends one response whose thread waits for a client that has paused. */
void onc_timeouts_reclaim_thread(onc_timeouts *timeouts, onc_time now);
/* At intervals. Tells the log of streams that keep their places under the ceiling. */
void onc_timeouts_report_streams(onc_timeouts *timeouts, onc_time now);

#endif
