#include "schedule/admission.h"

/* Waiting for a release to prove itself leaves the GVL unused, for at most this share of a usual job. */
#define SETTLING_SHARE 50
/* A job that is usually shorter costs less than sending its thread back to sleep. */
#define SLIGHT (500 * ONC_MICROSECOND)
/* Jobs that pass the GVL among themselves for ever keep admission closed this many times as long. */
#define LAST_RESORT 20

static bool closed(const onc_pool *pool, onc_time now) {
  return pool->policy.gvl_admission && onc_pool_quick_contends(pool, now);
}

static onc_job *next_job(const onc_pool *pool) {
  return onc_oldest_job(onc_list_empty(&pool->queue) ? &pool->health_queue : &pool->queue);
}

/* While a job waits for the GVL, one more would only wait behind it. */
static onc_time forced_at(const onc_pool *pool) {
  onc_time since = onc_later(pool->last_start, next_job(pool)->arrived);
  onc_time patience = onc_pool_unusual(pool, pool->policy.forced_admission_after);
  bool waiters = pool->contending > pool->parked + (pool->holder != NULL);
  return since + onc_sooner(patience, ONC_NEVER / LAST_RESORT) * (waiters ? LAST_RESORT : 1);
}

static onc_time settled_at(const onc_pool *pool) {
  if (!pool->policy.gvl_admission || pool->brief_releases == 0) return 0;
  return pool->last_quick_release +
         onc_sooner(ONC_BRIEF_RELEASE, onc_median_get(&pool->usual) / SETTLING_SHARE);
}

/* ONC_NEVER while it takes an event to open admission. */
static onc_time opens(const onc_pool *pool, onc_time now) {
  if (pool->queued == 0 || onc_pool_full(pool)) return ONC_NEVER;
  if (pool->granted) return now;
  return closed(pool, now) ? ONC_NEVER : settled_at(pool);
}

/* An unresponsive thread may only be far back in the line for the GVL, so what it was granted still holds. */
static bool worth_approaching(onc_pool *pool, onc_time now) {
  if (pool->queued == 0 || onc_pool_full(pool)) return pool->granted = false;
  if (onc_pool_spare(pool) == 0) return false;
  onc_time open = opens(pool, now);
  pool->granted |= now >= forced_at(pool) || (open <= now && onc_median_get(&pool->usual) < SLIGHT);
  return pool->granted || open != ONC_NEVER;
}

onc_pool_thread *onc_admission_wake_one(onc_pool *pool, onc_time now) {
  return worth_approaching(pool, now) || onc_pool_priority_check_at(pool) <= now ? onc_pool_wake_one(pool)
                                                                                 : NULL;
}

onc_time onc_admission_approach(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_pool_arrive(pool, thread);
  onc_time open = onc_pool_priority_check_at(pool) <= now ? now : opens(pool, now);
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
  if (opens(pool, now) > now) {
    onc_pool_go_idle(pool, thread);
    return NULL;
  }
  pool->granted = false;
  pool->last_start = now;
  return onc_pool_start(pool, thread, next_job(pool), now);
}

onc_time onc_admission_deadline(const onc_pool *pool, onc_time now) {
  onc_time priority_check = onc_pool_priority_check_at(pool),
           deadline = priority_check > now ? priority_check : ONC_NEVER;
  if (!pool->policy.gvl_admission || !onc_pool_awaits_admission(pool) || pool->granted) return deadline;
  return onc_sooner(forced_at(pool), deadline);
}
