/* Which requests wait, which threads there are, and what each is doing with the GVL. admission.h and
 * step_aside.h decide from it. All of this folder is a pure function of events and a clock: the caller brings
 * the lock and the threads.
 *
 *   join --> STARTING --arrive--> WAKING --start--> BUSY --finish--> WAKING
 *                                   ^   |
 *                          wake_one |   | go_idle
 *                                   |   v
 *                                   IDLE
 *
 *   STARTING or WAKING --expire_wakeups, twice--> UNRESPONSIVE --arrive--> WAKING
 *
 * A thread that is STARTING or UNRESPONSIVE can also start a job, or go idle, without arriving first.
 *
 * A wake-up is not an assignment. A job leaves the queue only when a thread is ready to start it, so until
 * then it can be withdrawn, and a thread that is already awake can take it instead. */
#ifndef ONC_SCHEDULE_POOL_H
#define ONC_SCHEDULE_POOL_H

#include "base/list.h"
#include "schedule/gvl_times.h"
#include "schedule/median.h"

/* A release of the GVL that ends sooner, such as for a log line, is no wait for I/O. */
#define ONC_BRIEF_RELEASE (200 * ONC_MICROSECOND)

/* docs/settings.md explains each. */
typedef struct {
  size_t min_threads, max_threads, max_io_threads;
  bool gvl_admission, step_aside;
  bool health_checks; /* Some jobs are. */
  onc_time forced_admission_after, long_request_after, step_aside_limit, long_request_turn;
} onc_policy;

typedef struct {
  onc_link link; /* In a queue, or in no list. */
  bool health;
  bool io_bound;                    /* The app says so, and it takes no place under the ceiling. */
  onc_time arrived, started, ended; /* Zero until then. */
  onc_gvl_times times;              /* From its start. */
} onc_job;

/* What a long job has been through. */
typedef struct {
  bool parked;
  bool discounted;
  onc_time reviewed;   /* When `waited` was last brought up to date. */
  onc_time waited;     /* Aside, towards its next turn. */
  onc_time turn_from;  /* The GVL time from which that turn counts. */
  onc_time turn_until; /* The GVL time up to which it passes for a quick job. */
  onc_time wakes;      /* When its thread next looks by itself. */
} onc_aside;

typedef enum {
  ONC_THREAD_IDLE,
  ONC_THREAD_WAKING,
  ONC_THREAD_BUSY,
  ONC_THREAD_STARTING,
  ONC_THREAD_UNRESPONSIVE,
  ONC_THREAD_STATES
} onc_pool_thread_state;

/* An app thread. */
typedef struct {
  onc_link link;
  onc_pool_thread_state state;
  bool missed; /* At the last `expire_wakeups`, and ever since. */
  onc_job *job;
  onc_link contender_link;
  onc_aside aside;
} onc_pool_thread;

typedef struct {
  onc_policy policy;
  onc_link queue, health_queue; /* Oldest first. */
  size_t queued, health_queued; /* The first counts both. */
  size_t health_running;
  size_t io_bound;
  onc_pool_thread
      *priority_check; /* Its health check has gone ahead of the other jobs, and takes no place of theirs. */
  onc_time next_priority_check;
  onc_time
      blocked_since; /* Since when jobs have waited and none has ended, or ONC_NEVER. Health checks aside. */
  onc_link by_state[ONC_THREAD_STATES]; /* In the order in which they entered the state. */
  size_t count[ONC_THREAD_STATES], threads;

  onc_link contenders; /* The threads whose jobs hold or want the GVL, oldest job first. */
  size_t contending, parked;
  onc_pool_thread *holder; /* NULL while no job has the GVL. */
  onc_median usual;        /* GVL time per job. */

  onc_time last_start;
  onc_time last_release, last_quick_release; /* Zero once a job has finished since. */
  uint64_t brief_releases;                   /* A bit for each recent release. */
  bool granted;                              /* The next job may start whatever happens now. */
  onc_time yield_requested;                  /* When the holder was last asked to step aside, or zero. */
} onc_pool;

void onc_pool_init(onc_pool *pool, const onc_policy *policy);

void onc_pool_enqueue(onc_pool *pool, onc_job *job);
/* False if the job is no longer queued. */
bool onc_pool_withdraw(onc_pool *pool, onc_job *job);

/* Says that the job which has just been withdrawn will run elsewhere. */
void onc_pool_relieve(onc_pool *pool);

static inline onc_job *onc_oldest_job(const onc_link *queue) {
  return onc_list_empty(queue) ? NULL : ONC_OWNER(queue->next, onc_job, link);
}

void onc_pool_join(onc_pool *pool, onc_pool_thread *thread);
void onc_pool_leave(onc_pool *pool, onc_pool_thread *thread);
/* Returns an idle thread that the caller must wake, or NULL if there is none or one is on its way. */
onc_pool_thread *onc_pool_wake_one(onc_pool *pool);
void onc_pool_go_idle(onc_pool *pool, onc_pool_thread *thread);
/* Says that a thread without a job is at hand. */
void onc_pool_arrive(onc_pool *pool, onc_pool_thread *thread);
/* At intervals. A thread on its way can be detained by app code, such as a hook or a finalizer. Once two
 * calls have missed it, no job waits for it or steps aside for it until it arrives. */
void onc_pool_expire_wakeups(onc_pool *pool);
/* Gives a queued job to a thread that has the GVL. */
onc_job *onc_pool_start(onc_pool *pool, onc_pool_thread *thread, onc_job *job, onc_time now);
/* Reports what a thread is doing with the GVL. Ignored for one without a job. */
void onc_pool_observe(onc_pool *pool, onc_pool_thread *thread, onc_gvl_state state, onc_time now);
/* Does nothing once `max_io_threads` jobs are marked. */
void onc_pool_mark_io_bound(onc_pool *pool, onc_pool_thread *thread);
/* Returns the job that the thread had, or NULL. */
onc_job *onc_pool_finish(onc_pool *pool, onc_pool_thread *thread, onc_time now);

/* `least`, or three times the usual job's GVL time if that is more. */
static inline onc_time onc_pool_unusual(const onc_pool *pool, onc_time least) {
  return onc_later(least, 3 * onc_median_get(&pool->usual));
}

/* How much longer the thread's job may hold the GVL and still count as quick. Zero or less if it is long. */
onc_time onc_pool_quick_for(const onc_pool *pool, const onc_pool_thread *thread, onc_time now);
bool onc_pool_quick_contends(const onc_pool *pool, onc_time now);

static inline onc_pool_thread *onc_contender(const onc_link *link) {
  return ONC_OWNER(link, onc_pool_thread, contender_link);
}

static inline size_t onc_pool_spare(const onc_pool *pool) {
  return pool->count[ONC_THREAD_IDLE] + pool->count[ONC_THREAD_WAKING] + pool->count[ONC_THREAD_STARTING];
}

/* Whether every thread is either at work or asleep. */
static inline bool onc_pool_settled(const onc_pool *pool) {
  return pool->count[ONC_THREAD_IDLE] + pool->count[ONC_THREAD_BUSY] == pool->threads;
}

/* An app that is given one thread may not be thread-safe. */
static inline bool onc_pool_has_health_thread(const onc_pool *pool) {
  return pool->policy.health_checks && pool->policy.max_threads > 1;
}

static inline bool onc_pool_full(const onc_pool *pool) {
  bool beyond = pool->priority_check && onc_pool_has_health_thread(pool);
  return pool->count[ONC_THREAD_BUSY] - beyond - pool->io_bound >= pool->policy.max_threads;
}

/* Whether a job waits for nothing but admission. */
static inline bool onc_pool_awaits_admission(const onc_pool *pool) {
  return pool->queued > 0 && onc_pool_spare(pool) > 0 && !onc_pool_full(pool);
}

/* When a waiting health check may go ahead of other jobs; ONC_NEVER if that takes an event. */
onc_time onc_pool_priority_check_at(const onc_pool *pool);

/* Only a running app thread can start another, so the pool keeps one more than it is using. */
bool onc_pool_needs_thread(const onc_pool *pool);
bool onc_pool_has_surplus_thread(const onc_pool *pool);

#endif
