#include "threads/dispatcher.h"

#include <stdlib.h>

#include "schedule/admission.h"
#include "schedule/order.h"
#include "schedule/step_aside.h"
#include "schedule/streams.h"

/* Keeps a queue full of unsuitable requests from being walked every millisecond. */
#define MOST_PASSED_OVER 32

onc_dispatcher *onc_dispatcher_lock(onc_dispatcher *dispatcher) {
  pthread_mutex_lock(&dispatcher->lock);
  return dispatcher;
}

static onc_capacity capacity(const onc_pool *pool) {
  if (pool->queued > 0 || onc_pool_full(pool)) return ONC_CAPACITY_NONE;
  return pool->policy.gvl_admission && pool->contending > 0 ? ONC_CAPACITY_THREAD : ONC_CAPACITY_GVL;
}

static void publish_counts(onc_gauges *gauges, const onc_pool *pool) {
  size_t busy = pool->count[ONC_THREAD_BUSY];
  atomic_store_explicit(&gauges->queued, (uint32_t)pool->queued, memory_order_relaxed);
  atomic_store_explicit(&gauges->busy, (uint32_t)busy, memory_order_relaxed);
  atomic_store_explicit(&gauges->exempt, (uint32_t)onc_pool_exempt(pool), memory_order_relaxed);
  if (pool->queued > atomic_load_explicit(&gauges->queued_peak, memory_order_relaxed))
    atomic_store_explicit(&gauges->queued_peak, (uint32_t)pool->queued, memory_order_relaxed);
  atomic_store_explicit(&gauges->threads, (uint32_t)pool->threads, memory_order_relaxed);
}

void onc_dispatcher_unlock(onc_dispatcher *dispatcher) {
  onc_slot *slot = dispatcher->context->slot;
  atomic_store_explicit(&dispatcher->needs_thread, onc_pool_needs_thread(&dispatcher->pool),
                        memory_order_relaxed);
  publish_counts(&slot->gauges, &dispatcher->pool);
  /* Other cores read this line of memory, so it is written only for a change. */
  onc_capacity free_now = capacity(&dispatcher->pool);
  if (free_now != atomic_load_explicit(&slot->capacity, memory_order_relaxed))
    atomic_store_explicit(&slot->capacity, free_now, memory_order_relaxed);
  pthread_mutex_unlock(&dispatcher->lock);
}

static void wake(onc_pool_thread *thread) {
  if (thread) pthread_cond_signal(&ONC_OWNER(thread, onc_waiter, thread)->wake);
}

static void track_saturation(onc_dispatcher *dispatcher, onc_time now) {
  const onc_pool *pool = &dispatcher->pool;
  bool gvl_wanted = dispatcher->context->settings.sees_gvl && pool->contending > 0;
  onc_stopwatch_set(&dispatcher->saturated, pool->queued > 0 || onc_pool_full(pool) || gvl_wanted, now);
  onc_stopwatch_set(&dispatcher->at_ceiling, onc_pool_full(pool) && !gvl_wanted, now);
}

/* Returns the next time at which there may be something to decide. */
static onc_time wake_threads(onc_dispatcher *dispatcher, onc_time now) {
  onc_pool *pool = &dispatcher->pool;
  onc_time due = onc_streams_advance(pool, now, wake);
  track_saturation(dispatcher, now);
  onc_aside_recall(pool, now, wake);
  wake(onc_admission_wake_one(pool, now));
  return onc_sooner(due, onc_sooner(onc_admission_deadline(pool, now), onc_aside_deadline(pool, now)));
}

void onc_dispatcher_decide(onc_dispatcher *dispatcher, onc_time now) {
  onc_time due = wake_threads(dispatcher, now);
  if (due < ONC_NEVER) onc_wakeup_set(&dispatcher->context->wakeup, due);
}

void onc_dispatcher_decide_and_unlock(onc_dispatcher *dispatcher, onc_time now) {
  onc_dispatcher_decide(dispatcher, now);
  onc_dispatcher_unlock(dispatcher);
}

onc_dispatcher *onc_dispatcher_create(onc_context *context) {
  onc_dispatcher *dispatcher = malloc(sizeof *dispatcher);
  if (!dispatcher) return NULL;
  *dispatcher =
      (onc_dispatcher){.references = 1, .context = onc_context_retain(context), .needs_thread = true};
  pthread_mutex_init(&dispatcher->lock, NULL);
  onc_pool_init(&dispatcher->pool, &context->settings.policy);
  atomic_store(&context->slot->gauges.ceiling, (uint32_t)context->settings.policy.max_threads);
  atomic_store(&context->slot->gauges.sees_gvl, context->settings.sees_gvl);
  return dispatcher;
}

onc_dispatcher *onc_dispatcher_retain(onc_dispatcher *dispatcher) {
  atomic_fetch_add_explicit(&dispatcher->references, 1, memory_order_relaxed);
  return dispatcher;
}

void onc_dispatcher_release(onc_dispatcher *dispatcher) {
  if (atomic_fetch_sub(&dispatcher->references, 1) > 1) return;
  pthread_mutex_destroy(&dispatcher->lock);
  onc_context_release(dispatcher->context);
  free(dispatcher);
}

void onc_dispatcher_stop(onc_dispatcher *dispatcher) {
  onc_dispatcher_lock(dispatcher)->stopped = true;
  for (int state = 0; state < ONC_THREAD_STATES; state++)
    ONC_EACH(link, &dispatcher->pool.by_state[state]) wake(ONC_OWNER(link, onc_pool_thread, link));
  ONC_EACH(link, &dispatcher->pool.contenders) wake(onc_contender(link));
  ONC_EACH(link, &dispatcher->pool.returning) wake(ONC_OWNER(link, onc_pool_thread, return_link));
  onc_dispatcher_unlock(dispatcher);
}

bool onc_dispatcher_enqueue(onc_dispatcher *dispatcher, onc_exchange *exchange) {
  const onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  size_t queued = exchange->job.health ? pool->health_queued : pool->queued - pool->health_queued;
  bool has_room = queued < dispatcher->context->settings.queue_limit;
  exchange->run.queue_at_ceiling =
      -onc_stopwatch_read(&dispatcher->at_ceiling, exchange->arrival.queued_here);
  if (has_room) onc_pool_enqueue(&dispatcher->pool, &exchange->job);
  onc_dispatcher_unlock(dispatcher);
  return has_room;
}

/* The request to yield is sent under the lock, so the thread that it is meant for cannot end meanwhile. */
onc_time onc_dispatcher_tick(onc_dispatcher *dispatcher) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_time now = onc_now();
  if (onc_aside_request_yield(pool, now)) dispatcher->context->settings.request_yield();
  onc_time due = wake_threads(dispatcher, now);
  onc_dispatcher_unlock(dispatcher);
  return due;
}

void onc_dispatcher_begin_stream(onc_dispatcher *dispatcher, onc_exchange *exchange, bool waits) {
  onc_streams_begin(&onc_dispatcher_lock(dispatcher)->pool, &exchange->job, waits, onc_now());
  onc_dispatcher_unlock(dispatcher);
}

void onc_dispatcher_note_refusal(onc_dispatcher *dispatcher) {
  onc_streams_note_refusal(&onc_dispatcher_lock(dispatcher)->pool);
  onc_dispatcher_decide_and_unlock(dispatcher, onc_now());
}

bool onc_dispatcher_withdraw(onc_dispatcher *dispatcher, onc_exchange *exchange) {
  bool withdrawn = onc_pool_withdraw(&onc_dispatcher_lock(dispatcher)->pool, &exchange->job);
  onc_dispatcher_unlock(dispatcher);
  return withdrawn;
}

void onc_dispatcher_restore(onc_dispatcher *dispatcher, onc_exchange *exchange) {
  onc_pool_enqueue(&onc_dispatcher_lock(dispatcher)->pool, &exchange->job);
  onc_dispatcher_unlock(dispatcher);
}

void onc_dispatcher_relieve(onc_dispatcher *dispatcher) {
  onc_pool_relieve(&onc_dispatcher_lock(dispatcher)->pool);
  onc_dispatcher_unlock(dispatcher);
}

void onc_dispatcher_expire_wakeups(onc_dispatcher *dispatcher) {
  onc_pool_expire_wakeups(&onc_dispatcher_lock(dispatcher)->pool);
  onc_dispatcher_unlock(dispatcher);
}

onc_time onc_dispatcher_saturated_time(onc_dispatcher *dispatcher, onc_time now) {
  onc_time time = onc_stopwatch_read(&onc_dispatcher_lock(dispatcher)->saturated, now);
  onc_dispatcher_unlock(dispatcher);
  return time;
}

onc_obstacle onc_dispatcher_obstacle(onc_dispatcher *dispatcher, onc_time now) {
  const onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  bool only_long = pool->contending > 0 && !onc_order_lead(pool, NULL, now).quick;
  onc_obstacle obstacle = onc_pool_full(pool) ? ONC_CEILING
                          : only_long         ? ONC_LONG_REQUESTS
                                              : ONC_QUICK_REQUESTS;
  onc_dispatcher_unlock(dispatcher);
  return obstacle;
}

static onc_exchange *find_in(onc_link *queue, onc_time since, bool (*suits)(const onc_exchange *)) {
  int passed_over = 0;
  ONC_EACH(link, queue) {
    onc_exchange *exchange = ONC_OWNER(link, onc_exchange, job.link);
    if (exchange->job.arrived > since || passed_over++ == MOST_PASSED_OVER) break;
    if (suits(exchange)) return exchange;
  }
  return NULL;
}

onc_exchange *onc_dispatcher_find_held_up(onc_dispatcher *dispatcher, onc_time since,
                                          bool (*suits)(const onc_exchange *)) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_exchange *found = find_in(&pool->queue, since, suits);
  if (!found) found = find_in(&pool->health_queue, since, suits);
  onc_dispatcher_unlock(dispatcher);
  return found;
}

void onc_dispatcher_resize(onc_dispatcher *dispatcher, size_t min_threads, size_t max_threads) {
  onc_policy *policy = &onc_dispatcher_lock(dispatcher)->pool.policy;
  policy->min_threads = min_threads;
  policy->max_threads = max_threads;
  atomic_store(&dispatcher->context->slot->gauges.ceiling, (uint32_t)max_threads);
  onc_dispatcher_decide_and_unlock(dispatcher, onc_now());
}

size_t onc_dispatcher_list_running(onc_dispatcher *dispatcher, onc_exchange **exchanges, size_t room) {
  size_t count = 0;
  onc_link *busy = &onc_dispatcher_lock(dispatcher)->pool.by_state[ONC_THREAD_BUSY];
  ONC_EACH(link, busy) {
    if (count < room) exchanges[count++] = onc_exchange_retain(onc_exchange_on(link));
  }
  onc_dispatcher_unlock(dispatcher);
  return count;
}

void onc_dispatcher_count(onc_dispatcher *dispatcher, onc_time since, onc_drain_counts *counts) {
  onc_dispatcher_lock(dispatcher);
  ONC_EACH(link, &dispatcher->pool.by_state[ONC_THREAD_BUSY]) {
    const onc_exchange *exchange = onc_exchange_on(link);
    if (!atomic_load(&exchange->channel.closed) || atomic_load(&exchange->run.lateness) != ONC_ON_TIME ||
        exchange->job.arrived < since)
      continue;
    if (atomic_load(&exchange->channel.open_ended))
      counts->streams++;
    else
      counts->requests++;
  }
  onc_dispatcher_unlock(dispatcher);
}
