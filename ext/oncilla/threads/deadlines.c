#include "threads/deadlines.h"

onc_exchange *onc_deadlines_take_expired(onc_dispatcher *dispatcher, onc_time now, onc_time *next) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_job *oldest = onc_oldest_job(&pool->queue);
  *next = oldest ? oldest->arrived + dispatcher->context->settings.queue_timeout : ONC_NEVER;
  bool expired = *next <= now && onc_pool_withdraw(pool, oldest);
  onc_dispatcher_unlock(dispatcher);
  return expired ? onc_exchange_of(oldest) : NULL;
}

onc_exchange *onc_deadlines_find_late(onc_dispatcher *dispatcher, onc_time now, onc_time *next) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_exchange *late = NULL;
  *next = pool->queued > 0 ? now + dispatcher->context->settings.request_timeout : ONC_NEVER;
  ONC_EACH(link, &pool->by_state[ONC_THREAD_BUSY]) {
    onc_exchange *exchange = onc_exchange_on(link);
    onc_time deadline = atomic_load(&exchange->run.deadline);
    if (deadline <= now &&
        atomic_compare_exchange_strong(&exchange->run.deadline, &deadline, ONC_DEADLINE_SPENT)) {
      late = onc_exchange_retain(exchange);
      break;
    }
    *next = onc_sooner(*next, deadline);
  }
  onc_dispatcher_unlock(dispatcher);
  return late;
}

/* The app thread undoes the count of overdue requests under the same lock. */
bool onc_deadlines_mark(onc_dispatcher *dispatcher, onc_exchange *exchange, onc_lateness lateness,
                        onc_time deadline) {
  onc_dispatcher_lock(dispatcher);
  bool running = !exchange->job.ended;
  if (running) {
    atomic_store(&exchange->run.lateness, lateness);
    atomic_store(&exchange->run.deadline, deadline);
    if (lateness == ONC_OVERDUE) atomic_fetch_add(&dispatcher->context->slot->gauges.overdue, 1);
  }
  onc_dispatcher_unlock(dispatcher);
  return running;
}

/* Writes count as progress only if every request that holds a place is one that writes. Of streams that would
 * leave their places but for the limit, one that writes is enough. */
static onc_time progressed_at(const onc_pool *pool) {
  onc_time oldest = ONC_NEVER, newest = 0;
  ONC_EACH(link, &pool->by_state[ONC_THREAD_BUSY]) {
    const onc_exchange *exchange = onc_exchange_on(link);
    onc_time progressed = atomic_load(&exchange->writer.progressed);
    if (exchange->job.stream.left)
      newest = onc_later(newest, progressed);
    else if (!exchange->job.health)
      oldest = onc_sooner(oldest, progressed);
  }
  return oldest == ONC_NEVER ? newest : oldest;
}

/* Requests that were shed or whose clients left still count, but only while the next one would wait too. A
 * thread that stays on its way cannot get the GVL. */
onc_time onc_deadlines_blocked_since(onc_dispatcher *dispatcher) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  if (!onc_pool_full(pool) && onc_pool_settled(pool)) onc_pool_relieve(pool);
  onc_time since = onc_later(pool->blocked_since, progressed_at(pool));
  onc_dispatcher_unlock(dispatcher);
  return since;
}

onc_exchange *onc_deadlines_find_paused(onc_dispatcher *dispatcher, onc_time since) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_exchange *paused = NULL;
  ONC_EACH(link, &pool->by_state[ONC_THREAD_BUSY]) {
    const onc_response_channel *channel = &onc_exchange_on(link)->channel;
    onc_time waiting = atomic_load(&channel->waiting_since);
    if (waiting != 0 && waiting <= since && !atomic_load(&channel->closed) &&
        onc_pool_has_place(pool, &onc_exchange_on(link)->job))
      paused = onc_exchange_on(link);
  }
  bool wanted = pool->queued > 0 && onc_pool_full(pool);
  onc_dispatcher_unlock(dispatcher);
  return wanted ? paused : NULL;
}

onc_exchange *onc_deadlines_find_borrower(onc_dispatcher *dispatcher, onc_time since) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_exchange *found = NULL;
  ONC_EACH(link, &pool->placed_streams) {
    onc_job *job = ONC_OWNER(link, onc_job, stream.link);
    if (job->stream.reported || job->stream.borrowed == 0 || job->stream.borrowed_at > since ||
        onc_pool_stream_room(pool) == 0)
      continue;
    job->stream.reported = true;
    found = onc_exchange_retain(onc_exchange_of(job));
    break;
  }
  onc_dispatcher_unlock(dispatcher);
  return found;
}

size_t onc_deadlines_streams_in_the_way(onc_dispatcher *dispatcher) {
  const onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  bool in_the_way = pool->queued > 0 && onc_pool_full(pool) && onc_pool_streams_overflow(pool) &&
                    pool->policy.max_threads > 1;
  size_t streams = in_the_way ? pool->streams : 0;
  onc_dispatcher_unlock(dispatcher);
  return streams;
}
