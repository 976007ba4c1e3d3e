/* Which requests wait, which threads there are, and what each is doing with the GVL. order.h, admission.h,
 * step_aside.h and streams.h decide from it. All of this folder is a pure function of events and a clock: the
 * caller brings the lock and the threads.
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

#include "schedule/job.h"

/* A release of the GVL that ends sooner, such as for a log line, is no wait for I/O. */
#define ONC_BRIEF_RELEASE (200 * ONC_MICROSECOND)

/* How a thread stands with its turns. */
typedef struct {
  bool parked;
  onc_time reviewed;   /* When `waited` was last brought up to date. */
  onc_time waited;     /* Aside, towards its next turn. */
  onc_time charged;    /* The GVL time up to which that has paid. */
  onc_time turn_until; /* The GVL time up to which it counts as quick. */
  onc_time wakes;      /* When it next looks by itself. */
} onc_aside;

typedef enum {
  ONC_THREAD_IDLE,
  ONC_THREAD_WAKING,
  ONC_THREAD_BUSY,
  ONC_THREAD_STARTING,
  ONC_THREAD_UNRESPONSIVE,
  ONC_THREAD_STATES
} onc_pool_thread_state;

/* An app thread, another that helps with its job, or one of the background, which has no job. */
typedef struct onc_pool_thread {
  /* Of an app thread. */
  bool member;
  onc_link link;
  onc_pool_thread_state state;
  bool missed; /* At the last `expire_wakeups`, and ever since. */

  onc_job *job;
  struct onc_pool_thread *partner; /* The other thread of its job, or NULL. */
  onc_link contender_link;
  onc_link return_link; /* While its stream waits for a place under the ceiling. */
  onc_time returns_since;
  onc_gvl_times times;
  bool may_hold_lock; /* So it should run a moment, from when it gets the GVL, before it is parked. */
  onc_aside aside;
} onc_pool_thread;

typedef struct {
  onc_policy policy;
  onc_link queue, health_queue; /* Oldest first. */
  onc_link by_due;              /* The jobs of `queue`, earliest due first. */
  size_t queued, health_queued; /* The first counts both. */
  size_t health_running;
  size_t io_bound;
  onc_link placed_streams; /* Jobs that are streams, and have not left the ceiling. */
  onc_link returning;      /* Threads that wait to come back under it, oldest first. */
  size_t streams;          /* Jobs that have left it, or would but for the limit. */
  size_t stream_room;      /* That limit, or less once the system has refused a thread. */
  onc_time place_freed;    /* When a job last gave up a place. */
  /* Its health check has gone ahead of the other jobs, and takes no place of theirs. */
  onc_pool_thread *priority_check;
  onc_time next_priority_check;
  /* Since when jobs have waited and none has ended, or ONC_NEVER. Health checks aside. */
  onc_time blocked_since;
  onc_link by_state[ONC_THREAD_STATES]; /* In the order in which they entered the state. */
  size_t count[ONC_THREAD_STATES], threads;

  onc_link contenders; /* The threads that hold or want the GVL for a job, and all that are parked. */
  size_t contending, parked;
  onc_pool_thread background; /* Stands for whichever thread holds the GVL for no job. */
  onc_pool_thread *holder;    /* Or NULL. */

  onc_time last_start;
  onc_time released;        /* When a job began to wait, or zero if the GVL has been taken since. */
  uint64_t brief_releases;  /* A bit for each recent release. */
  bool granted;             /* The next job may start whatever happens now. */
  onc_time yield_requested; /* When the holder was last asked to step aside, or zero. */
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
/* For any other thread, before its first use. */
void onc_pool_thread_init(onc_pool_thread *thread);
/* Lets a thread that has the GVL work on the job of `owner`, unless another does. */
void onc_pool_attach(onc_pool *pool, onc_pool_thread *helper, onc_pool_thread *owner, onc_time now);
/* Ends that, as the end of the job does. */
void onc_pool_detach(onc_pool *pool, onc_pool_thread *helper, onc_time now);
void onc_pool_set_contending(onc_pool *pool, onc_pool_thread *thread, bool contends);
/* Says that the holder has just ended this thread's wait, as by unlocking. So far as the holder was not in
 * I/O itself, that was a wait for the GVL. */
void onc_pool_note_lock_wait(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* Reports what a thread is doing with the GVL. Ignored for an app thread without a job. */
void onc_pool_observe(onc_pool *pool, onc_pool_thread *thread, onc_gvl_state state, onc_time now);
/* Says that the queue can move, since a place under the ceiling is free. */
void onc_pool_note_progress(onc_pool *pool, onc_time now);
/* Returns the job that the thread had, or NULL. */
onc_job *onc_pool_finish(onc_pool *pool, onc_pool_thread *thread, onc_time now);

static inline onc_time onc_thread_held(const onc_pool_thread *thread, onc_time now) {
  return onc_gvl_times_spent(&thread->times, ONC_GVL_RUNNING, now);
}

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

static inline size_t onc_pool_stream_room(const onc_pool *pool) {
  return pool->policy.max_threads > 1 ? pool->stream_room : 0;
}

/* Whether some streams keep their places for want of room. */
static inline bool onc_pool_streams_overflow(const onc_pool *pool) {
  return pool->streams > onc_pool_stream_room(pool);
}

/* How many jobs run beyond the ceiling, a health check aside. */
static inline size_t onc_pool_exempt(const onc_pool *pool) {
  return pool->io_bound + (onc_pool_streams_overflow(pool) ? onc_pool_stream_room(pool) : pool->streams);
}

/* Whether the job's end would let another start. */
static inline bool onc_pool_has_place(const onc_pool *pool, const onc_job *job) {
  return !job->stream.left || onc_pool_streams_overflow(pool);
}

/* How many jobs count against the ceiling. */
static inline size_t onc_pool_occupied(const onc_pool *pool) {
  bool beyond = pool->priority_check && onc_pool_has_health_thread(pool);
  return pool->count[ONC_THREAD_BUSY] - beyond - onc_pool_exempt(pool);
}

static inline bool onc_pool_full(const onc_pool *pool) {
  return onc_pool_occupied(pool) >= pool->policy.max_threads;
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
/* Whether it has more than could all be at work, as when streams have ended. */
bool onc_pool_has_excess_thread(const onc_pool *pool);

#endif
