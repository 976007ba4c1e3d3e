#include "schedule/order.h"

/* A job is not due before so many times the GVL time that it has had, so that none keeps the GVL for being
 * old. */
#define DUE_PER_USE 4
/* One that is at work gets this for nothing, or jobs that fall back together would switch all the time. */
#define HEAD_START (10 * ONC_MILLISECOND)
/* A long job has overrun at so many times its expected cost. It is then taken to have had many times as much,
 * so that such jobs end one after another, and do not all end late. */
#define OVERRUN 3
#define OVERRUN_GUESS 15
/* Keeps a long queue from being walked at every event. */
#define MOST_PASSED_OVER 64

static onc_time quick_by_cost_for(const onc_pool *pool, const onc_job *job, onc_time now) {
  if (!pool->policy.step_aside) return ONC_NEVER;
  onc_time most = pool->policy.long_request_after;
  return job && (job->expected <= most || job->stream.waits) ? most - onc_job_used(job, now) : 0;
}

onc_time onc_order_quick_for(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  return onc_later(quick_by_cost_for(pool, thread->job, now),
                   thread->aside.turn_until - onc_thread_held(thread, now));
}

static onc_time overruns_at(const onc_job *job, const onc_policy *policy) {
  return onc_later(policy->long_request_after, OVERRUN * job->expected);
}

/* Waiting for I/O earns a job nothing. */
static onc_time due_by_use(const onc_job *job, onc_time used, onc_time now) {
  return job->origin + onc_gvl_times_spent(&job->times, ONC_GVL_IDLE, now) + DUE_PER_USE * used;
}

onc_time onc_order_due(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  const onc_policy *policy = &pool->policy;
  const onc_job *job = thread->job;
  if (!job) return ONC_NEVER;
  onc_time held = onc_job_used(job, now), used = thread->aside.parked ? held : held - HEAD_START;
  if (held >= overruns_at(job, policy))
    used = onc_later(
        used, onc_sooner(OVERRUN_GUESS * overruns_at(job, policy), policy->overtake_limit / DUE_PER_USE));
  return onc_later(onc_job_due_by_cost(job, policy, held), due_by_use(job, used, now));
}

onc_time onc_order_passed_at(const onc_pool *pool, const onc_pool_thread *holder, onc_time due,
                             onc_time now) {
  const onc_job *job = holder->job;
  if (!job || due == ONC_NEVER) return ONC_NEVER;
  onc_time held = onc_job_used(job, now), to_overrun = overruns_at(job, &pool->policy) - held;
  onc_time lead = onc_later(due - due_by_use(job, held - HEAD_START, now), 0) / DUE_PER_USE + 1;
  return now + (to_overrun > 0 ? onc_sooner(lead, to_overrun) : lead);
}

onc_lead onc_order_lead(const onc_pool *pool, const onc_pool_thread *except, onc_time now) {
  onc_lead lead = {.due = ONC_NEVER};
  ONC_EACH(link, &pool->contenders) {
    const onc_pool_thread *thread = onc_contender(link);
    if (except && (thread == except || thread == except->partner)) continue;
    bool quick = onc_order_quick_for(pool, thread, now) > 0;
    lead.quick |= quick;
    lead.quick_placed |= quick && !(thread->job && thread->job->stream.left);
    if (quick_by_cost_for(pool, thread->job, now) <= 0)
      lead.due = onc_sooner(lead.due, onc_order_due(pool, thread, now));
  }
  return lead;
}

/* When the job may displace the long ones that are at work. Each that starts takes memory and a place, so it
 * is worth that only if it is likely to end much sooner than they do. */
static onc_time may_displace_at(const onc_pool *pool, const onc_job *job, onc_time now) {
  const onc_policy *policy = &pool->policy;
  size_t alike = 0;
  onc_time latest_start = 0;
  ONC_EACH(link, &pool->contenders) {
    const onc_job *other = onc_contender(link)->job;
    if (!other || quick_by_cost_for(pool, other, now) > 0) continue;
    if (other->route != job->route &&
        onc_later(other->expected, onc_job_used(other, now)) > 2 * job->expected)
      continue;
    alike++;
    latest_start = onc_later(latest_start, other->started);
  }
  return alike < policy->long_request_limit ? 0 : latest_start + policy->overtake_limit;
}

onc_candidate onc_order_next(const onc_pool *pool, onc_time now) {
  onc_candidate next = {.retry = ONC_NEVER};
  if (onc_list_empty(&pool->by_due)) next.job = onc_oldest_job(&pool->health_queue);
  int passed_over = 0;
  ONC_EACH(link, &pool->by_due) {
    onc_job *job = ONC_OWNER(link, onc_job, due_link);
    onc_time allowed = may_displace_at(pool, job, now);
    if (allowed <= now) return (onc_candidate){job, next.retry};
    next.retry = onc_sooner(next.retry, allowed);
    if (++passed_over == MOST_PASSED_OVER) break;
  }
  return next;
}
