#include "schedule/pool.h"

/* The pause after a health check that went ahead: so long that a flood of them gets a fifth of the GVL, and
 * so short that the next real one is still on time. */
#define PRIORITY_PAUSE_FACTOR 4
#define LEAST_PRIORITY_PAUSE ONC_MILLISECOND
#define MOST_PRIORITY_PAUSE (100 * ONC_MILLISECOND)

void onc_pool_init(onc_pool *pool, const onc_policy *policy) {
  *pool = (onc_pool){.policy = *policy, .blocked_since = ONC_NEVER};
  onc_link_init(&pool->health_queue);
  onc_link_init(&pool->contenders);
  onc_link_init(&pool->queue);
  for (int state = 0; state < ONC_THREAD_STATES; state++) onc_link_init(&pool->by_state[state]);
}

void onc_pool_enqueue(onc_pool *pool, onc_job *job) {
  onc_link *queue = job->health ? &pool->health_queue : &pool->queue, *place = queue->prev;
  while (place != queue && ONC_OWNER(place, onc_job, link)->arrived > job->arrived) place = place->prev;
  onc_link_after(place, &job->link);
  pool->queued++;
  pool->health_queued += job->health;
  if (!job->health) pool->blocked_since = onc_sooner(pool->blocked_since, job->arrived);
}

bool onc_pool_withdraw(onc_pool *pool, onc_job *job) {
  if (!onc_linked(&job->link)) return false;
  onc_unlink(&job->link);
  pool->queued--;
  pool->health_queued -= job->health;
  return true;
}

void onc_pool_relieve(onc_pool *pool) {
  if (onc_list_empty(&pool->queue)) pool->blocked_since = ONC_NEVER;
}

static void enter(onc_pool *pool, onc_pool_thread *thread, onc_pool_thread_state state) {
  thread->state = state;
  thread->missed = false;
  onc_list_append(&pool->by_state[state], &thread->link);
  pool->count[state]++;
}

void onc_pool_join(onc_pool *pool, onc_pool_thread *thread) {
  *thread = (onc_pool_thread){0};
  onc_link_init(&thread->contender_link);
  enter(pool, thread, ONC_THREAD_STARTING);
  pool->threads++;
}

static void quit(onc_pool *pool, onc_pool_thread *thread) {
  onc_unlink(&thread->link);
  pool->count[thread->state]--;
}

void onc_pool_leave(onc_pool *pool, onc_pool_thread *thread) {
  quit(pool, thread);
  pool->threads--;
}

static void move(onc_pool *pool, onc_pool_thread *thread, onc_pool_thread_state state) {
  quit(pool, thread);
  enter(pool, thread, state);
}

/* One at a time, since only one can get the GVL. The thread that was last at work goes first, which lets the
 * others stay idle and retire. */
onc_pool_thread *onc_pool_wake_one(onc_pool *pool) {
  if (pool->count[ONC_THREAD_WAKING] > 0 || pool->count[ONC_THREAD_IDLE] == 0) return NULL;
  onc_pool_thread *thread = ONC_OWNER(pool->by_state[ONC_THREAD_IDLE].prev, onc_pool_thread, link);
  move(pool, thread, ONC_THREAD_WAKING);
  return thread;
}

void onc_pool_go_idle(onc_pool *pool, onc_pool_thread *thread) {
  if (thread->state != ONC_THREAD_IDLE) move(pool, thread, ONC_THREAD_IDLE);
}

void onc_pool_arrive(onc_pool *pool, onc_pool_thread *thread) {
  if (thread->state == ONC_THREAD_STARTING || thread->state == ONC_THREAD_UNRESPONSIVE)
    move(pool, thread, ONC_THREAD_WAKING);
}

static void miss(onc_pool *pool, onc_pool_thread_state state) {
  ONC_EACH(link, &pool->by_state[state]) {
    onc_pool_thread *thread = ONC_OWNER(link, onc_pool_thread, link);
    if (thread->missed) move(pool, thread, ONC_THREAD_UNRESPONSIVE);
    thread->missed = true;
  }
}

void onc_pool_expire_wakeups(onc_pool *pool) {
  miss(pool, ONC_THREAD_STARTING);
  miss(pool, ONC_THREAD_WAKING);
}

static void contend(onc_pool *pool, onc_pool_thread *thread) {
  onc_link *place = pool->contenders.prev;
  while (place != &pool->contenders && onc_contender(place)->job->started > thread->job->started)
    place = place->prev;
  onc_link_after(place, &thread->contender_link);
  pool->contending++;
}

static void cease_contending(onc_pool *pool, onc_pool_thread *thread) {
  if (onc_linked(&thread->contender_link)) pool->contending--;
  onc_unlink(&thread->contender_link);
}

static void hold(onc_pool *pool, onc_pool_thread *thread, bool holds) {
  if (!holds && pool->holder != thread) return;
  pool->holder = holds ? thread : NULL;
  pool->yield_requested = 0;
}

onc_job *onc_pool_start(onc_pool *pool, onc_pool_thread *thread, onc_job *job, onc_time now) {
  onc_pool_withdraw(pool, job);
  pool->health_running += job->health;
  if (!job->health) onc_pool_relieve(pool);
  thread->job = job;
  job->started = now;
  job->times = (onc_gvl_times){.state = ONC_GVL_RUNNING, .since = now};
  thread->aside = (onc_aside){0};
  move(pool, thread, ONC_THREAD_BUSY);
  contend(pool, thread);
  hold(pool, thread, true);
  return job;
}

void onc_pool_observe(onc_pool *pool, onc_pool_thread *thread, onc_gvl_state state, onc_time now) {
  if (!thread->job) return;
  onc_gvl_times *times = &thread->job->times;
  if (thread->aside.parked) state = ONC_GVL_STALLED;
  if (state == times->state) return;

  if (state == ONC_GVL_IDLE) {
    cease_contending(pool, thread);
    pool->last_release = now;
    if (onc_pool_quick_for(pool, thread, now) > 0) pool->last_quick_release = now;
  } else if (times->state == ONC_GVL_IDLE) {
    contend(pool, thread);
    pool->brief_releases = pool->brief_releases << 1 | (now - times->since < ONC_BRIEF_RELEASE);
  }
  hold(pool, thread, state == ONC_GVL_RUNNING);
  onc_gvl_times_enter(times, state, now);
}

void onc_pool_mark_io_bound(onc_pool *pool, onc_pool_thread *thread) {
  if (!thread->job || thread->job->io_bound || thread == pool->priority_check ||
      pool->io_bound >= pool->policy.max_io_threads)
    return;
  thread->job->io_bound = true;
  pool->io_bound++;
}

static void learn(onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  onc_time held = thread->job->times.spent[ONC_GVL_RUNNING];
  if (!thread->job->health) {
    onc_median_add(&pool->usual, held);
    pool->blocked_since = onc_list_empty(&pool->queue) ? ONC_NEVER : now;
  } else if (thread == pool->priority_check) {
    pool->priority_check = NULL;
    pool->next_priority_check =
        now + onc_sooner(onc_later(PRIORITY_PAUSE_FACTOR * held, LEAST_PRIORITY_PAUSE), MOST_PRIORITY_PAUSE);
  }
}

onc_job *onc_pool_finish(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_job *job = thread->job;
  if (!job) return NULL;
  onc_gvl_times_enter(&job->times, ONC_GVL_IDLE, now);
  job->ended = now;
  learn(pool, thread, now);
  pool->health_running -= job->health;
  pool->io_bound -= job->io_bound;
  cease_contending(pool, thread);
  hold(pool, thread, false);
  pool->last_release = pool->last_quick_release = 0;
  thread->job = NULL;
  move(pool, thread, ONC_THREAD_WAKING);
  return job;
}

onc_time onc_pool_quick_for(const onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  if (!pool->policy.step_aside) return ONC_NEVER;
  onc_time most =
      onc_later(onc_pool_unusual(pool, pool->policy.long_request_after), thread->aside.turn_until);
  return most - onc_gvl_times_spent(&thread->job->times, ONC_GVL_RUNNING, now);
}

/* From the youngest, which is the likeliest to be quick. */
bool onc_pool_quick_contends(const onc_pool *pool, onc_time now) {
  for (const onc_link *link = pool->contenders.prev; link != &pool->contenders; link = link->prev)
    if (onc_pool_quick_for(pool, onc_contender(link), now) > 0) return true;
  return false;
}

/* Among themselves, health checks take their turn like any jobs. */
onc_time onc_pool_priority_check_at(const onc_pool *pool) {
  if (pool->health_queued == 0 || pool->priority_check || onc_pool_spare(pool) == 0) return ONC_NEVER;
  if (!onc_pool_has_health_thread(pool) && onc_pool_full(pool)) return ONC_NEVER;
  bool others = pool->queued > pool->health_queued || pool->count[ONC_THREAD_BUSY] > pool->health_running;
  return others ? pool->next_priority_check : ONC_NEVER;
}

bool onc_pool_needs_thread(const onc_pool *pool) {
  size_t most = pool->policy.max_threads + pool->io_bound + onc_pool_has_health_thread(pool);
  return pool->threads < pool->policy.min_threads || (pool->threads < most && onc_pool_spare(pool) == 0);
}

/* With fewer than two left, the next request would start a thread again. */
bool onc_pool_has_surplus_thread(const onc_pool *pool) {
  return pool->threads > pool->policy.min_threads && onc_pool_spare(pool) > 2;
}
