#include "schedule/streams.h"

/* A body that has been idle for less has only written a log line or compressed a piece. */
#define PROOF_OF_WAITING (2 * ONC_MILLISECOND)

static onc_time idle_time(const onc_job *job, onc_time now) {
  return onc_gvl_times_spent(&job->times, ONC_GVL_IDLE, now);
}

static void publish(const onc_pool *pool, onc_job *job) {
  bool room = pool->streams - job->stream.left < onc_pool_stream_room(pool);
  atomic_store_explicit(&job->stream.may_leave, room && job->stream.borrowed == 0, memory_order_relaxed);
}

void onc_streams_start(onc_pool *pool, onc_job *job, onc_time now) {
  publish(pool, job);
  if (job->long_poll) onc_streams_begin(pool, job, true, now);
}

void onc_streams_begin(onc_pool *pool, onc_job *job, bool waits, onc_time now) {
  if (job->ended || job->health || job->io_bound) return;
  job->stream.waits |= waits;
  if (job->stream.begun) return;
  job->stream.begun = true;
  job->stream.idle_before = idle_time(job, now);
  onc_list_append(&pool->placed_streams, &job->stream.link);
}

void onc_streams_mark_io_bound(onc_pool *pool, onc_job *job, onc_time now) {
  if (pool->policy.max_io_threads == ONC_NO_LIMIT) {
    onc_streams_begin(pool, job, true, now);
  } else if (!job->io_bound && !job->health && !job->stream.left &&
             pool->io_bound < pool->policy.max_io_threads) {
    onc_unlink(&job->stream.link);
    job->io_bound = true;
    pool->io_bound++;
  }
}

static void lend(onc_pool *pool, onc_job *job, onc_time now) {
  if (job->stream.left) {
    job->stream.left = false;
    pool->streams--;
    onc_list_append(&pool->placed_streams, &job->stream.link);
  }
  if (job->stream.borrowed++ == 0) job->stream.borrowed_at = now;
  publish(pool, job);
}

bool onc_streams_borrow(onc_pool *pool, onc_pool_thread *thread, onc_time now) {
  if (!thread->job) return true;
  if (!thread->job->stream.left) {
    lend(pool, thread->job, now);
    return true;
  }
  thread->returns_since = now;
  onc_list_append(&pool->returning, &thread->return_link);
  return false;
}

/* A wait for the database does not show that the body waits. */
void onc_streams_give_back(onc_pool *pool, onc_job *job, onc_time now) {
  if (job->stream.borrowed == 0 || --job->stream.borrowed > 0) return;
  job->stream.idle_before = idle_time(job, now);
  publish(pool, job);
}

static onc_pool_thread *first_returning(const onc_pool *pool) {
  return onc_list_empty(&pool->returning) ? NULL
                                          : ONC_OWNER(pool->returning.next, onc_pool_thread, return_link);
}

bool onc_streams_go_before(const onc_pool *pool, const onc_job *job) {
  const onc_pool_thread *first = first_returning(pool);
  return first && first->returns_since <= job->due && onc_pool_occupied(pool) + 1 == pool->policy.max_threads;
}

void onc_streams_note_refusal(onc_pool *pool) {
  size_t for_others = pool->policy.max_threads + pool->io_bound + 1;
  size_t room = pool->threads > for_others ? pool->threads - for_others : 0;
  if (room < pool->stream_room) pool->stream_room = room;
}

static onc_time leaves_at(const onc_job *job, onc_time now) {
  if (job->stream.borrowed > 0) return ONC_NEVER;
  onc_time unproven =
      job->stream.waits ? 0 : job->stream.idle_before + PROOF_OF_WAITING - idle_time(job, now);
  return unproven <= 0 || job->times.state == ONC_GVL_IDLE ? now + unproven : ONC_NEVER;
}

static onc_time let_leave(onc_pool *pool, onc_time now) {
  onc_time next = ONC_NEVER;
  ONC_EACH(link, &pool->placed_streams) {
    onc_job *job = ONC_OWNER(link, onc_job, stream.link);
    onc_time due = leaves_at(job, now);
    if (due > now) {
      next = onc_sooner(next, due);
      continue;
    }
    onc_unlink(link);
    job->stream.waits = job->stream.left = true;
    pool->streams++;
    publish(pool, job);
    if (!onc_pool_streams_overflow(pool)) onc_pool_note_progress(pool, now);
  }
  return next;
}

/* The stream may hold a lock that all who have places are waiting for, so in the end one goes past the
 * ceiling. */
static onc_time returns_at(const onc_pool *pool, const onc_pool_thread *thread) {
  if (onc_pool_has_place(pool, thread->job)) return 0;
  size_t occupied = onc_pool_occupied(pool), most = pool->policy.max_threads;
  bool yields = occupied + 1 == most && !onc_list_empty(&pool->by_due) &&
                !onc_streams_go_before(pool, ONC_OWNER(pool->by_due.next, onc_job, due_link));
  if (occupied < most && !yields) return 0;
  if (occupied > most) return ONC_NEVER;
  return onc_later(pool->place_freed, thread->returns_since) + pool->policy.stream_pool_timeout;
}

onc_time onc_streams_advance(onc_pool *pool, onc_time now, void (*wake)(onc_pool_thread *)) {
  onc_time next = let_leave(pool, now);
  for (onc_pool_thread *thread; (thread = first_returning(pool));) {
    onc_time due = returns_at(pool, thread);
    if (due > now) return onc_sooner(next, due);
    onc_unlink(&thread->return_link);
    lend(pool, thread->job, now);
    wake(thread);
  }
  return next;
}
