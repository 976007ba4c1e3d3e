#include "schedule/admission.h"

#include "schedule/order.h"
#include "schedule/streams.h"

/* Waiting for a release to prove itself leaves the GVL unused, for this share of the next job's cost at most.
 */
#define SETTLING_SHARE 50
#define LONGEST_SETTLING ONC_MILLISECOND
/* A job that is shorter costs less than sending its thread back to sleep. */
#define SLIGHT (500 * ONC_MICROSECOND)
/* A job is not forced in before it has waited so many times its own cost. */
#define FORCED_PATIENCE 3
/* Jobs that pass the GVL among themselves for ever keep admission closed this many times as long. */
#define LAST_RESORT 20

typedef struct {
  onc_job *job;   /* The next, or NULL. */
  onc_time opens; /* For that job. ONC_NEVER while it takes an event. */
  onc_time forced, retry;
} outlook;

/* While a job waits for the GVL, one more would only wait behind it. */
static onc_time forced_at(const onc_pool *pool, const onc_job *job) {
  onc_time patience = onc_later(pool->policy.forced_admission_after, FORCED_PATIENCE * job->expected);
  bool waiters = pool->contending > pool->parked + (pool->holder && pool->holder->job);
  return onc_later(pool->last_start, job->arrived) +
         onc_sooner(patience, ONC_NEVER / LAST_RESORT) * (waiters ? LAST_RESORT : 1);
}

static onc_time settled_at(const onc_pool *pool, const onc_job *job) {
  if (pool->brief_releases == 0 || pool->released == 0) return 0;
  return pool->released + onc_sooner(job->expected / SETTLING_SHARE, LONGEST_SETTLING);
}

static outlook look(const onc_pool *pool, onc_time now) {
  outlook seen = {.opens = ONC_NEVER, .forced = ONC_NEVER, .retry = ONC_NEVER};
  if (pool->queued == 0 || onc_pool_full(pool)) return seen;
  onc_candidate next = onc_order_next(pool, now);
  if (next.job && onc_streams_go_before(pool, next.job)) return seen;
  seen.job = next.job;
  seen.retry = next.retry;
  if (!next.job) return seen;
  if (pool->granted || !pool->policy.gvl_admission) {
    seen.opens = now;
    return seen;
  }
  onc_lead lead = onc_order_lead(pool, NULL, now);
  if (lead.due <= next.job->due || onc_order_resumes_first(pool)) return seen;
  if (lead.quick_placed)
    seen.forced = forced_at(pool, next.job);
  else
    seen.opens = settled_at(pool, next.job);
  return seen;
}

/* An unresponsive thread may only be far back in the line for the GVL, so what it was granted still holds. */
static bool worth_approaching(onc_pool *pool, onc_time now) {
  outlook seen = look(pool, now);
  if (!seen.job) return pool->granted = false;
  if (onc_pool_spare(pool) == 0) return false;
  pool->granted |= seen.forced <= now || (seen.opens <= now && seen.job->expected < SLIGHT);
  return pool->granted || seen.opens != ONC_NEVER;
}

onc_pool_thread *onc_admission_wake_one(onc_pool *pool, onc_time now) {
  return worth_approaching(pool, now) || onc_pool_priority_check_at(pool) <= now ? onc_pool_wake_one(pool)
                                                                                 : NULL;
}

onc_time onc_admission_approach(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_pool_arrive(pool, thread);
  onc_time open = onc_pool_priority_check_at(pool) <= now ? now : look(pool, now).opens;
  if (open == ONC_NEVER) onc_pool_go_idle(pool, thread);
  return open;
}

onc_job *onc_admission_admit(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if (pool->health_queued > 0) {
    onc_pool_arrive(pool, thread); /* A check goes ahead only if a thread is spare. */
    if (onc_pool_priority_check_at(pool) <= now) {
      pool->priority_check = thread;
      return onc_pool_start(pool, thread, onc_oldest_job(&pool->health_queue), now);
    }
  }
  outlook seen = look(pool, now);
  if (seen.opens > now) {
    onc_pool_go_idle(pool, thread);
    return NULL;
  }
  pool->granted = false;
  pool->last_start = now;
  return onc_pool_start(pool, thread, seen.job, now);
}

onc_time onc_admission_deadline(const onc_pool *pool, onc_time now) {
  onc_time priority_check = onc_pool_priority_check_at(pool),
           deadline = priority_check > now ? priority_check : ONC_NEVER;
  if (!pool->policy.gvl_admission || !onc_pool_awaits_admission(pool) || pool->granted) return deadline;
  outlook seen = look(pool, now);
  return onc_sooner(onc_sooner(seen.forced, seen.retry), deadline);
}
