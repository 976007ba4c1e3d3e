#include "schedule/step_aside.h"

/* A request to yield is lost when another thread gets it, and unheard while C code holds the GVL. */
#define YIELD_RETRY ONC_MILLISECOND

static bool oldest(const onc_pool *pool, const onc_pool_thread *thread) {
  return pool->contenders.next == &thread->contender_link;
}

static bool health_check_presses(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  const onc_pool_thread *priority_check = pool->priority_check;
  if (!priority_check) return pool->policy.step_aside && onc_pool_priority_check_at(pool) <= now;
  return pool->policy.step_aside && priority_check != thread && onc_linked(&priority_check->contender_link) &&
         onc_pool_quick_for(pool, priority_check, now) > 0;
}

static bool must_give_way(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  if (health_check_presses(pool, thread, now)) return true;
  return onc_pool_quick_for(pool, thread, now) <= 0 &&
         (!oldest(pool, thread) || onc_pool_awaits_admission(pool) || onc_pool_quick_contends(pool, now));
}

onc_time onc_aside_deadline(const onc_pool *pool, onc_time now) {
  if (!pool->policy.step_aside || !pool->holder) return ONC_NEVER;
  if (must_give_way(pool, pool->holder, now)) return onc_later(pool->yield_requested + YIELD_RETRY, now);
  onc_time left = onc_pool_quick_for(pool, pool->holder, now);
  return left > 0 && (pool->contending > 1 || onc_pool_awaits_admission(pool))
             ? onc_sooner(now + left, ONC_NEVER)
             : ONC_NEVER;
}

bool onc_aside_request_yield(onc_pool *pool, onc_time now) {
  if (onc_aside_deadline(pool, now) > now) return false;
  pool->yield_requested = now;
  return true;
}

static onc_time held(const onc_pool_thread *thread, onc_time now) {
  return onc_gvl_times_spent(&thread->job->times, ONC_GVL_RUNNING, now);
}

void onc_aside_discount_pause(onc_pool *pool, onc_pool_thread *thread, onc_time computed, onc_time now) {
  if (thread->aside.discounted || onc_pool_quick_for(pool, thread, now) > 0) return;
  thread->aside.discounted = true;
  onc_time owed = onc_pool_unusual(pool, pool->policy.long_request_after) - onc_later(computed, 0);
  if (owed > YIELD_RETRY) thread->aside.turn_until = held(thread, now) + owed;
}

bool onc_aside_park(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if (!thread->job || thread->aside.parked) return false;
  onc_pool_observe(pool, thread, ONC_GVL_RUNNING, now);
  if (!must_give_way(pool, thread, now)) return false;
  onc_aside *aside = &thread->aside;
  if (aside->turn_from == 0) aside->turn_from = held(thread, now);
  aside->parked = true;
  aside->reviewed = aside->wakes = now;
  pool->parked++;
  onc_pool_observe(pool, thread, ONC_GVL_STALLED, now);
  return true;
}

/* Long jobs that took equal turns would all end late. So the oldest gets most, and the others share less than
 * half as many between them. */
static onc_time price_of_turn(const onc_pool *pool, const onc_pool_thread *thread) {
  onc_time limit = pool->policy.step_aside_limit;
  if (oldest(pool, thread)) return limit;
  onc_time rivals = (onc_time)pool->contending - 1;
  return onc_sooner(limit / 2, ONC_NEVER / 5 / rivals) * 5 * rivals;
}

static void count_wait(onc_aside *aside, onc_time now) {
  aside->waited += onc_later(now - aside->reviewed, 0);
  aside->reviewed = onc_later(aside->reviewed, now);
}

static onc_time resumes(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_aside *aside = &thread->aside;
  onc_time price = price_of_turn(pool, thread);
  count_wait(aside, now);
  /* GVL time that it has had since its last turn counts against this one. */
  if (aside->waited >= price) {
    aside->waited = 0;
    aside->turn_until = onc_sooner(aside->turn_from + pool->policy.long_request_turn, ONC_NEVER);
    aside->turn_from = onc_later(held(thread, now), aside->turn_until);
  }
  onc_time next_turn = onc_sooner(aside->reviewed + price - aside->waited, ONC_NEVER);
  if (must_give_way(pool, thread, now)) return next_turn;
  if (onc_pool_quick_for(pool, thread, now) > 0) return now;
  return onc_sooner(next_turn, pool->brief_releases ? pool->last_release + ONC_BRIEF_RELEASE : now);
}

onc_time onc_aside_review(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  return thread->aside.wakes = resumes(pool, thread, now);
}

void onc_aside_unpark(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if (!thread->aside.parked) return;
  count_wait(&thread->aside, now);
  thread->aside.parked = false;
  pool->parked--;
}

void onc_aside_recall(onc_pool *pool, onc_time now, void (*wake)(onc_pool_thread *)) {
  if (pool->parked == 0) return;
  ONC_EACH(link, &pool->contenders) {
    onc_pool_thread *thread = onc_contender(link);
    if (!thread->aside.parked || thread->aside.wakes <= now) continue;
    onc_time due = resumes(pool, thread, now);
    if (due >= thread->aside.wakes) continue;
    thread->aside.wakes = due;
    wake(thread);
  }
}
