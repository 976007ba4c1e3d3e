#include "schedule/step_aside.h"

#include "schedule/order.h"

/* A request to yield is lost when another thread gets it, and unheard while C code holds the GVL. */
#define YIELD_RETRY ONC_MILLISECOND
/* Long enough to leave a lock that guards one write, as a logger's does. */
#define MOMENT (200 * ONC_MICROSECOND)

static bool health_check_presses(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  const onc_pool_thread *check = pool->priority_check;
  if (!check) return onc_pool_priority_check_at(pool) <= now;
  return check->job != thread->job && onc_linked(&check->contender_link) &&
         onc_order_quick_for(pool, check, now) > 0;
}

/* When the thread must give way, if it holds the GVL from now on and nothing else changes. May be too early.
 */
static onc_time gives_way_at(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  if (health_check_presses(pool, thread, now)) return now;
  onc_lead rivals = onc_order_lead(pool, thread, now);
  if (onc_pool_awaits_admission(pool) && !onc_order_resumes_first(pool)) {
    const onc_job *next = onc_order_next(pool, now).job;
    if (next) rivals.due = onc_sooner(rivals.due, next->due);
  }
  if (!rivals.quick && rivals.due == ONC_NEVER) return ONC_NEVER;
  onc_time quick_for = onc_order_quick_for(pool, thread, now);
  if (quick_for > 0) return onc_sooner(now + quick_for, ONC_NEVER);
  return rivals.quick || rivals.due < onc_order_due(pool, thread, now)
             ? now
             : onc_order_passed_at(pool, thread, rivals.due, now);
}

static onc_time may_park_at(const onc_pool *pool, const onc_pool_thread *holder, onc_time now) {
  if (!pool->policy.step_aside) return ONC_NEVER;
  return onc_later(gives_way_at(pool, holder, now), holder->may_hold_lock ? holder->times.since + MOMENT : 0);
}

onc_time onc_aside_deadline(const onc_pool *pool, onc_time now) {
  if (!pool->holder) return ONC_NEVER;
  return onc_later(may_park_at(pool, pool->holder, now),
                   pool->yield_requested ? pool->yield_requested + YIELD_RETRY : 0);
}

bool onc_aside_request_yield(onc_pool *pool, onc_time now) {
  if (onc_aside_deadline(pool, now) > now) return false;
  pool->yield_requested = now;
  return true;
}

/* GVL time that it has had outside its turns counts against the next. */
static void charge(onc_aside *aside, const onc_policy *policy, onc_time held) {
  double price = (double)policy->step_aside_limit / (double)policy->long_request_turn;
  double left = (double)aside->waited - (double)onc_later(held - aside->charged, 0) * price;
  aside->waited = left > 0 ? (onc_time)left : 0;
  aside->charged = onc_later(aside->charged, held);
}

bool onc_aside_park(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if ((thread->member && !thread->job) || thread->aside.parked) return false;
  onc_pool_observe(pool, thread, ONC_GVL_RUNNING, now);
  const onc_pool_thread *holder = thread->job ? thread : &pool->background;
  if (may_park_at(pool, holder, now) > now) return false;
  if (!thread->job) {
    thread->aside = holder->aside;
    thread->times =
        (onc_gvl_times){.state = ONC_GVL_STALLED, .spent[ONC_GVL_RUNNING] = onc_thread_held(holder, now)};
  }
  charge(&thread->aside, &pool->policy, onc_thread_held(thread, now));
  thread->aside.parked = true;
  thread->aside.reviewed = thread->aside.wakes = now;
  pool->parked++;
  onc_pool_set_contending(pool, thread, true);
  onc_pool_observe(pool, thread, ONC_GVL_STALLED, now);
  return true;
}

/* All that are parked share the turns. */
static void count_wait(const onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_aside *aside = &thread->aside;
  onc_time passed = onc_later(now - aside->reviewed, 0);
  aside->waited += passed / (onc_time)pool->parked;
  aside->reviewed += passed;
  if (thread->job) thread->job->held_back += passed;
}

onc_time onc_aside_review(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_aside *aside = &thread->aside;
  onc_time price = pool->policy.step_aside_limit, sharers = (onc_time)pool->parked;
  count_wait(pool, thread, now);
  if (aside->waited >= price) {
    aside->waited = 0;
    aside->charged = aside->turn_until =
        onc_sooner(onc_thread_held(thread, now) + pool->policy.long_request_turn, ONC_NEVER);
  }
  onc_time next_turn = aside->reviewed + onc_sooner(price - aside->waited, ONC_NEVER / sharers) * sharers;
  if (gives_way_at(pool, thread, now) <= now) return aside->wakes = onc_sooner(next_turn, ONC_NEVER);
  bool may_be_brief = pool->brief_releases && pool->released && onc_order_quick_for(pool, thread, now) <= 0;
  return aside->wakes = may_be_brief ? pool->released + ONC_BRIEF_RELEASE : now;
}

void onc_aside_unpark(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if (!thread->aside.parked) return;
  count_wait(pool, thread, now);
  thread->may_hold_lock = onc_order_resumes_first(pool) && pool->queued > 0;
  thread->aside.parked = false;
  pool->parked--;
}

/* The wait for the GVL counts too. A thread of the background leaves what it has earned to the one that
 * stands for them all. */
void onc_aside_return(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_aside_unpark(pool, thread, now);
  thread->aside.waited += onc_later(now - thread->aside.reviewed, 0);
  onc_pool_observe(pool, thread, ONC_GVL_RUNNING, now);
  if (thread->job) return;
  onc_pool_set_contending(pool, thread, false);
  onc_time held = onc_thread_held(&pool->background, now);
  onc_time turn_until = held + onc_later(thread->aside.turn_until - onc_thread_held(thread, now), 0);
  pool->background.aside =
      (onc_aside){.waited = thread->aside.waited, .charged = turn_until, .turn_until = turn_until};
}

void onc_aside_recall(onc_pool *pool, onc_time now, void (*wake)(onc_pool_thread *)) {
  if (pool->parked == 0) return;
  ONC_EACH(link, &pool->contenders) {
    onc_pool_thread *thread = onc_contender(link);
    onc_time planned = thread->aside.wakes;
    if (!thread->aside.parked || planned <= now) continue;
    if (onc_aside_review(pool, thread, now) + MOMENT < planned || thread->aside.wakes <= now)
      wake(thread);
    else
      thread->aside.wakes = planned;
  }
}
