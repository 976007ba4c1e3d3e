/* The one order, for the queue and the GVL alike. Quick jobs that have started come first, then long and
 * queued ones by when they are due, and the background last. */
#ifndef ONC_SCHEDULE_ORDER_H
#define ONC_SCHEDULE_ORDER_H

#include "schedule/pool.h"

/* Those that contend for the GVL. */
typedef struct {
  bool quick;        /* Some are. */
  bool quick_placed; /* And not only streams beyond the ceiling, of which one may always be. */
  onc_time due;      /* The earliest of the long ones, or ONC_NEVER. */
} onc_lead;

typedef struct {
  onc_job *job;   /* Or NULL. */
  onc_time retry; /* When an earlier one that was passed over may start, or ONC_NEVER. */
} onc_candidate;

/* How much longer the thread may hold the GVL and still count as quick. Zero or less if it is long. */
onc_time onc_order_quick_for(const onc_pool *pool, const onc_pool_thread *thread, onc_time now);
/* For a thread that is long. */
onc_time onc_order_due(const onc_pool *pool, const onc_pool_thread *thread, onc_time now);
/* The soonest that the holder can fall behind one that is due then, if it runs on. */
onc_time onc_order_passed_at(const onc_pool *pool, const onc_pool_thread *holder, onc_time due, onc_time now);
/* Leaves out the job of `except`, which may be NULL. */
onc_lead onc_order_lead(const onc_pool *pool, const onc_pool_thread *except, onc_time now);
/* The queued job that should start next. */
onc_candidate onc_order_next(const onc_pool *pool, onc_time now);

/* A job that has begun to wait may need a lock that a parked thread holds. So one of those resumes before
 * another job starts. */
static inline bool onc_order_resumes_first(const onc_pool *pool) {
  return pool->released && pool->parked > 0;
}

#endif
