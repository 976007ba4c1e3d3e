/* Leaving the ceiling. A stream whose body waits keeps its thread, and gives its place to the next job.
 *
 *            begin           it waits, and has borrowed nothing
 *   request -------> placed -----------------------------------> left
 *                       ^                                          |
 *                       +----------- borrow, once a place is free -+
 *
 * An app's pools are sized for the ceiling, so whoever holds one of their connections must hold a place. */
#ifndef ONC_SCHEDULE_STREAMS_H
#define ONC_SCHEDULE_STREAMS_H

#include "schedule/pool.h"

/* For a job that has just started. */
void onc_streams_start(onc_pool *pool, onc_job *job, onc_time now);
/* Says that the job's head is sent and its body goes on, or, with `waits`, that it is sure to wait. */
void onc_streams_begin(onc_pool *pool, onc_job *job, bool waits, onc_time now);
/* The app's word. Up to `max_io_threads` jobs leave whatever they borrow, and with no such limit it begins a
 * stream. */
void onc_streams_mark_io_bound(onc_pool *pool, onc_job *job, onc_time now);

/* Before the thread takes a connection. If false, it must wait while `return_link` is linked. */
bool onc_streams_borrow(onc_pool *pool, onc_pool_thread *thread, onc_time now);
void onc_streams_give_back(onc_pool *pool, onc_job *job, onc_time now);
/* Whether the last free place is for a returning stream, and not for this job. */
bool onc_streams_go_before(const onc_pool *pool, const onc_job *job);

/* Keeps to the threads that there are, since the system has refused another. */
void onc_streams_note_refusal(onc_pool *pool);

/* After every event. Calls `wake` for each thread whose wait is over. Returns when to call it again. */
onc_time onc_streams_advance(onc_pool *pool, onc_time now, void (*wake)(onc_pool_thread *));

#endif
