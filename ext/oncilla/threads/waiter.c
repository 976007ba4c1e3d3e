#include "threads/waiter.h"

#include "base/thread.h"
#include "schedule/step_aside.h"
#include "schedule/streams.h"

static onc_dispatcher *lock(onc_waiter *waiter) { return onc_dispatcher_lock(waiter->dispatcher); }

void onc_waiter_init(onc_waiter *waiter, onc_dispatcher *dispatcher) {
  *waiter = (onc_waiter){.dispatcher = onc_dispatcher_retain(dispatcher)};
  onc_pool_thread_init(&waiter->thread);
  onc_cond_init(&waiter->wake);
}

void onc_waiter_destroy(onc_waiter *waiter) {
  pthread_cond_destroy(&waiter->wake);
  onc_dispatcher_release(waiter->dispatcher);
}

void onc_waiter_attach(onc_waiter *waiter, const onc_exchange *exchange) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  ONC_EACH(link, &dispatcher->pool.by_state[ONC_THREAD_BUSY]) {
    if (onc_exchange_on(link) == exchange)
      onc_pool_attach(&dispatcher->pool, &waiter->thread, ONC_OWNER(link, onc_pool_thread, link), now);
  }
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

void onc_waiter_detach(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  onc_pool_detach(&dispatcher->pool, &waiter->thread, now);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

void onc_waiter_observe(onc_waiter *waiter, onc_gvl_state state, const onc_waiter *waker) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_pool *pool = &dispatcher->pool;
  if (waiter->thread.job || !waiter->thread.member) {
    onc_time now = onc_now();
    if (pool->holder && ONC_OWNER(pool->holder, onc_waiter, thread) == waker)
      onc_pool_note_lock_wait(pool, &waiter->thread, now);
    onc_pool_observe(pool, &waiter->thread, state, now);
    onc_dispatcher_decide(dispatcher, now);
  }
  onc_dispatcher_unlock(dispatcher);
}

void onc_waiter_observe_background(onc_dispatcher *dispatcher, onc_gvl_state state) {
  onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  onc_time now = onc_now();
  onc_pool_observe(pool, &pool->background, state, now);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

bool onc_waiter_step_aside(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  bool parked = !dispatcher->stopped && !waiter->owes_interrupt &&
                onc_aside_park(&dispatcher->pool, &waiter->thread, now);
  waiter->owes_interrupt = parked;
  onc_dispatcher_decide_and_unlock(dispatcher, now);
  return parked;
}

void onc_waiter_stay_aside(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  for (; !dispatcher->stopped && !waiter->interrupted; now = onc_now()) {
    onc_time until = onc_aside_review(&dispatcher->pool, &waiter->thread, now);
    if (until <= now) break;
    onc_cond_wait_until(&waiter->wake, &dispatcher->lock, until);
  }
  waiter->owes_interrupt = waiter->interrupted;
  waiter->interrupted = false;
  onc_aside_unpark(&dispatcher->pool, &waiter->thread, now);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

void onc_waiter_return(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  onc_aside_return(&dispatcher->pool, &waiter->thread, now);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

void onc_waiter_mark_io_bound(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  if (waiter->thread.job) onc_streams_mark_io_bound(&dispatcher->pool, waiter->thread.job, now);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
}

static bool returning(const onc_waiter *waiter) { return onc_linked(&waiter->thread.return_link); }

bool onc_waiter_borrow(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  waiter->interrupted = false;
  if (!onc_streams_borrow(&dispatcher->pool, &waiter->thread, now)) onc_dispatcher_decide(dispatcher, now);
  bool lent = !returning(waiter);
  onc_dispatcher_unlock(dispatcher);
  return lent;
}

void onc_waiter_await_place(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  while (returning(waiter) && !dispatcher->stopped && !waiter->interrupted)
    onc_cond_wait_until(&waiter->wake, &dispatcher->lock, ONC_NEVER);
  onc_dispatcher_unlock(dispatcher);
}

bool onc_waiter_end_wait(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  bool lent = !returning(waiter) || dispatcher->stopped;
  waiter->interrupted = false;
  onc_unlink(&waiter->thread.return_link);
  onc_dispatcher_decide_and_unlock(dispatcher, onc_now());
  return lent;
}

void onc_waiter_give_back(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  onc_time now = onc_now();
  onc_job *job = waiter->thread.job;
  if (job) onc_streams_give_back(&dispatcher->pool, job, now);
  if (job && job->stream.begun) onc_dispatcher_decide(dispatcher, now);
  onc_dispatcher_unlock(dispatcher);
}

void onc_waiter_interrupt(onc_waiter *waiter) {
  onc_dispatcher *dispatcher = lock(waiter);
  waiter->interrupted = true;
  pthread_cond_signal(&waiter->wake);
  onc_dispatcher_unlock(dispatcher);
}
