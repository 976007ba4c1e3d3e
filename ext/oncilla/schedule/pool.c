#include "schedule/pool.h"

/* The pause after a health check that went ahead: so long that a flood of them gets a fifth of the GVL, and
 * so short that the next real one is still on time. */
#define PRIORITY_PAUSE_FACTOR 4
#define LEAST_PRIORITY_PAUSE ONC_MILLISECOND
#define MOST_PRIORITY_PAUSE (100 * ONC_MILLISECOND)
/* A stream that waits so many times as long as it computes never becomes a long request. */
#define WAIT_PER_USE 4

void onc_pool_init(onc_pool *pool, const onc_policy *policy) {
  *pool = (onc_pool){.policy = *policy, .stream_room = policy->stream_limit, .blocked_since = ONC_NEVER};
  onc_link_init(&pool->health_queue);
  onc_link_init(&pool->contenders);
  onc_link_init(&pool->queue);
  onc_link_init(&pool->by_due);
  onc_link_init(&pool->placed_streams);
  onc_link_init(&pool->returning);
  onc_pool_thread_init(&pool->background);
  for (int state = 0; state < ONC_THREAD_STATES; state++) onc_link_init(&pool->by_state[state]);
}

static void insert_by_due(onc_pool *pool, onc_job *job) {
  onc_link *place = pool->by_due.prev;
  while (place != &pool->by_due && ONC_OWNER(place, onc_job, due_link)->due > job->due) place = place->prev;
  onc_link_after(place, &job->due_link);
}

void onc_pool_enqueue(onc_pool *pool, onc_job *job) {
  onc_link *queue = job->health ? &pool->health_queue : &pool->queue, *place = queue->prev;
  while (place != queue && ONC_OWNER(place, onc_job, link)->arrived > job->arrived) place = place->prev;
  onc_link_after(place, &job->link);
  pool->queued++;
  pool->health_queued += job->health;
  job->due = onc_job_due_by_cost(job, &pool->policy, 0);
  if (job->health) return;
  insert_by_due(pool, job);
  pool->blocked_since = onc_sooner(pool->blocked_since, job->arrived);
}

bool onc_pool_withdraw(onc_pool *pool, onc_job *job) {
  if (!onc_linked(&job->link)) return false;
  onc_unlink(&job->link);
  if (!job->health) onc_unlink(&job->due_link);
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

void onc_pool_thread_init(onc_pool_thread *thread) {
  *thread = (onc_pool_thread){.times.state = ONC_GVL_IDLE};
  onc_link_init(&thread->contender_link);
  onc_link_init(&thread->return_link);
}

void onc_pool_join(onc_pool *pool, onc_pool_thread *thread) {
  onc_pool_thread_init(thread);
  thread->member = true;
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

void onc_pool_set_contending(onc_pool *pool, onc_pool_thread *thread, bool contends) {
  if (contends == onc_linked(&thread->contender_link)) return;
  if (contends) {
    onc_list_append(&pool->contenders, &thread->contender_link);
    pool->contending++;
  } else {
    onc_unlink(&thread->contender_link);
    pool->contending--;
  }
}

static void hold(onc_pool *pool, onc_pool_thread *thread, bool holds) {
  if (!holds && pool->holder != thread) return;
  pool->holder = holds ? thread : NULL;
  pool->yield_requested = 0;
  if (holds) pool->released = 0;
}

/* A stream comes back from each wait as if it had just arrived. */
static void forgive(onc_job *job, onc_time now) {
  job->forgiven += onc_sooner(onc_later(now - job->times.since, 0) / WAIT_PER_USE, onc_job_used(job, now));
  job->origin = now - onc_gvl_times_spent(&job->times, ONC_GVL_IDLE, now);
}

/* A job runs while either of its threads does, and is idle only while both are. */
static void set_gvl_state(onc_pool *pool, onc_pool_thread *thread, onc_gvl_state state, onc_time now) {
  onc_gvl_times_enter(&thread->times, state, now);
  hold(pool, thread, state == ONC_GVL_RUNNING);
  if (!thread->job) return;
  onc_pool_set_contending(pool, thread, state != ONC_GVL_IDLE);
  if (thread->partner && thread->partner->times.state < state) state = thread->partner->times.state;
  if (thread->job->stream.waits && thread->job->times.state == ONC_GVL_IDLE) forgive(thread->job, now);
  onc_gvl_times_enter(&thread->job->times, state, now);
}

static void assign(onc_pool *pool, onc_pool_thread *thread, onc_job *job, onc_time now) {
  thread->job = job;
  thread->times = (onc_gvl_times){.since = now};
  thread->aside = (onc_aside){0};
  thread->may_hold_lock = false;
  set_gvl_state(pool, thread, ONC_GVL_RUNNING, now);
}

static void overtake_older(onc_pool *pool, const onc_job *job, onc_time now) {
  for (onc_link *link = job->link.prev; link != &pool->queue; link = link->prev) {
    onc_job *older = ONC_OWNER(link, onc_job, link);
    if (older->overtaken) break;
    older->overtaken = now;
  }
}

onc_job *onc_pool_start(onc_pool *pool, onc_pool_thread *thread, onc_job *job, onc_time now) {
  if (!job->health) overtake_older(pool, job, now);
  onc_pool_withdraw(pool, job);
  pool->health_running += job->health;
  if (!job->health) onc_pool_relieve(pool);
  job->started = now;
  job->origin = job->arrived;
  onc_link_init(&job->stream.link);
  job->held_back = job->overtaken ? now - job->overtaken : 0;
  job->times = (onc_gvl_times){.since = now};
  move(pool, thread, ONC_THREAD_BUSY);
  assign(pool, thread, job, now);
  return job;
}

void onc_pool_attach(onc_pool *pool, onc_pool_thread *helper, onc_pool_thread *owner, onc_time now) {
  if (!owner->job || owner->partner) return;
  onc_pool_observe(pool, &pool->background, ONC_GVL_IDLE, now);
  owner->partner = helper;
  helper->partner = owner;
  assign(pool, helper, owner->job, now);
}

/* One that is parked stays so, as a thread of the background. */
void onc_pool_detach(onc_pool *pool, onc_pool_thread *helper, onc_time now) {
  if (!helper->job) return;
  bool runs = pool->holder == helper;
  set_gvl_state(pool, helper, ONC_GVL_IDLE, now);
  onc_pool_set_contending(pool, helper, helper->aside.parked);
  onc_unlink(&helper->return_link);
  helper->partner->partner = NULL;
  helper->partner = NULL;
  helper->job = NULL;
  if (runs) onc_pool_observe(pool, helper, ONC_GVL_RUNNING, now);
}

void onc_pool_note_lock_wait(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_job *job = thread->job, *other = pool->holder ? pool->holder->job : NULL;
  if (!job || !other || other == job || job->times.state != ONC_GVL_IDLE) return;
  onc_time busy = onc_job_held(other, now) + onc_gvl_times_spent(&other->times, ONC_GVL_STALLED, now);
  onc_time stalled = onc_sooner(onc_later(now - job->times.since, 0), busy);
  job->times.spent[ONC_GVL_STALLED] += stalled;
  job->times.since += stalled;
}

/* Other Ractors report too, and do not hold this GVL. */
static void observe_background(onc_pool *pool, bool runs, onc_time now) {
  onc_pool_thread *background = &pool->background;
  if (runs ? pool->holder != NULL : pool->holder != background) return;
  background->may_hold_lock = true;
  if (pool->policy.step_aside) set_gvl_state(pool, background, runs ? ONC_GVL_RUNNING : ONC_GVL_IDLE, now);
}

void onc_pool_observe(onc_pool *pool, onc_pool_thread *thread, onc_gvl_state state, onc_time now) {
  if (!thread->job) {
    if (!thread->member) observe_background(pool, state == ONC_GVL_RUNNING, now);
    return;
  }
  const onc_gvl_times *times = &thread->times;
  if (thread->aside.parked) state = ONC_GVL_STALLED;
  if (state == times->state) return;

  if (state == ONC_GVL_IDLE) {
    thread->may_hold_lock = true;
    pool->released = now;
  } else if (times->state == ONC_GVL_IDLE) {
    pool->brief_releases = pool->brief_releases << 1 | (now - times->since < ONC_BRIEF_RELEASE);
  }
  set_gvl_state(pool, thread, state, now);
}

void onc_pool_note_progress(onc_pool *pool, onc_time now) {
  pool->place_freed = now;
  pool->blocked_since = onc_list_empty(&pool->queue) ? ONC_NEVER : now;
}

static void note_end(onc_pool *pool, const onc_pool_thread *thread, onc_time now) {
  if (!thread->job->health) {
    if (onc_pool_has_place(pool, thread->job)) onc_pool_note_progress(pool, now);
  } else if (thread == pool->priority_check) {
    onc_time held = onc_job_held(thread->job, now);
    pool->priority_check = NULL;
    pool->next_priority_check =
        now + onc_sooner(onc_later(PRIORITY_PAUSE_FACTOR * held, LEAST_PRIORITY_PAUSE), MOST_PRIORITY_PAUSE);
  }
}

/* The system gets another chance once half of the streams have ended. */
static void end_stream(onc_pool *pool, onc_job *job) {
  onc_unlink(&job->stream.link);
  pool->streams -= job->stream.left;
  job->stream.left = false;
  atomic_store_explicit(&job->stream.may_leave, false, memory_order_relaxed);
  if (job->stream.waits && pool->streams <= pool->stream_room / 2)
    pool->stream_room = pool->policy.stream_limit;
}

onc_job *onc_pool_finish(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  onc_job *job = thread->job;
  if (!job) return NULL;
  if (thread->partner) onc_pool_detach(pool, thread->partner, now);
  set_gvl_state(pool, thread, ONC_GVL_IDLE, now);
  job->ended = now;
  note_end(pool, thread, now);
  end_stream(pool, job);
  onc_unlink(&thread->return_link);
  pool->health_running -= job->health;
  pool->io_bound -= job->io_bound;
  pool->released = 0;
  thread->job = NULL;
  move(pool, thread, ONC_THREAD_WAKING);
  return job;
}

/* Among themselves, health checks take their turn like any jobs. */
onc_time onc_pool_priority_check_at(const onc_pool *pool) {
  if (pool->health_queued == 0 || pool->priority_check || onc_pool_spare(pool) == 0) return ONC_NEVER;
  if (!onc_pool_has_health_thread(pool) && onc_pool_full(pool)) return ONC_NEVER;
  bool others = pool->queued > pool->health_queued || pool->count[ONC_THREAD_BUSY] > pool->health_running;
  return others ? pool->next_priority_check : ONC_NEVER;
}

/* With one for a health check, or to take the place that a stream leaves. */
static size_t most_threads(const onc_pool *pool) {
  bool extra = onc_pool_has_health_thread(pool) || onc_pool_stream_room(pool) > 0;
  return pool->policy.max_threads + onc_pool_exempt(pool) + extra;
}

bool onc_pool_has_excess_thread(const onc_pool *pool) { return pool->threads > most_threads(pool); }

bool onc_pool_needs_thread(const onc_pool *pool) {
  return pool->threads < pool->policy.min_threads ||
         (pool->threads < most_threads(pool) && onc_pool_spare(pool) == 0);
}

/* With fewer than two left, the next request would start a thread again. */
bool onc_pool_has_surplus_thread(const onc_pool *pool) {
  return pool->threads > pool->policy.min_threads && onc_pool_spare(pool) > 2;
}
