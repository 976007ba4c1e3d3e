/* Stepping aside: a long job, or a thread of the background, gives up the GVL to whatever comes before it in
 * the order. Every job does for a health check that has gone ahead.
 *
 * Time spent aside earns turns, in which a thread counts as quick. So none starves, and whatever lock it
 * holds is released in the end. */
#ifndef ONC_SCHEDULE_STEP_ASIDE_H
#define ONC_SCHEDULE_STEP_ASIDE_H

#include "schedule/pool.h"

/* Whether the caller should now ask the thread that holds the GVL to call `park`. */
bool onc_aside_request_yield(onc_pool *pool, onc_time now);
/* When `request_yield` should be called even if nothing happens. */
onc_time onc_aside_deadline(const onc_pool *pool, onc_time now);

/* For a thread with the GVL. Returns whether it must give that up, and `review` until it may go on. */
bool onc_aside_park(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* Returns when to ask again; `now` or earlier means: unpark. */
onc_time onc_aside_review(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* Allowed at any time, as for an interrupt. */
void onc_aside_unpark(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* Once it has the GVL again. */
void onc_aside_return(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* After every event. Calls `wake` for each parked thread that should `review` sooner than it planned. */
void onc_aside_recall(onc_pool *pool, onc_time now, void (*wake)(onc_pool_thread *));

#endif
