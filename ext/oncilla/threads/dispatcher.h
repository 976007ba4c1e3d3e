/* Brings queued requests and app threads together: the pool's decisions, under a lock, with real waiting. */
#ifndef ONC_THREADS_DISPATCHER_H
#define ONC_THREADS_DISPATCHER_H

#include <pthread.h>

#include "base/stopwatch.h"
#include "exchange/drain_counts.h"
#include "exchange/exchange.h"

/* Freed by counting references, since an app thread may outlast the server. */
typedef struct {
  _Atomic uint32_t references;
  onc_context *context;
  atomic_bool needs_thread; /* As of the last unlock. */

  /* Guards the rest. Ruby calls in with its own locks held, so no other lock is taken, and the GVL never
   * changes hands, while this one is held. */
  pthread_mutex_t lock;
  onc_pool pool;
  bool stopped;
  uint64_t threads_created;
  onc_stopwatch saturated;  /* It could not have started one more request. */
  onc_stopwatch at_ceiling; /* Only for want of a thread: the GVL was free. */
} onc_dispatcher;

/* Where a thread sleeps. threads/waiter.h has the calls. */
typedef struct {
  onc_dispatcher *dispatcher;
  bool owes_interrupt; /* The thread's own. An interrupt has ended its stay aside, and Ruby has yet to deliver
                          that. */

  /* Under the dispatcher's lock. */
  onc_pool_thread thread;
  pthread_cond_t wake;
  bool interrupted;
} onc_waiter;

typedef enum { ONC_QUICK_REQUESTS, ONC_LONG_REQUESTS, ONC_CEILING } onc_obstacle;

/* Returns the first reference, or NULL. */
onc_dispatcher *onc_dispatcher_create(onc_context *context);
onc_dispatcher *onc_dispatcher_retain(onc_dispatcher *dispatcher);
void onc_dispatcher_release(onc_dispatcher *dispatcher);
/* Ends each app thread as soon as it is free. */
void onc_dispatcher_stop(onc_dispatcher *dispatcher);

/* The I/O thread. The queue borrows the exchange. False if the queue is full. */
bool onc_dispatcher_enqueue(onc_dispatcher *dispatcher, onc_exchange *exchange);
/* Acts on what has been enqueued and on the time that has passed. Returns when to call it again. */
onc_time onc_dispatcher_tick(onc_dispatcher *dispatcher);
/* Says that a response has begun and goes on. With `waits`, it is sure to wait. */
void onc_dispatcher_begin_stream(onc_dispatcher *dispatcher, onc_exchange *exchange, bool waits);
/* False if the request is not waiting. */
bool onc_dispatcher_withdraw(onc_dispatcher *dispatcher, onc_exchange *exchange);
/* Puts a withdrawn request back in its place. */
void onc_dispatcher_restore(onc_dispatcher *dispatcher, onc_exchange *exchange);
/* Says that a withdrawn request has gone to another worker. */
void onc_dispatcher_relieve(onc_dispatcher *dispatcher);
/* At intervals. Stops counting on threads that fail to come. */
void onc_dispatcher_expire_wakeups(onc_dispatcher *dispatcher);
/* For how long, in all, it could not have started one more request. */
onc_time onc_dispatcher_saturated_time(onc_dispatcher *dispatcher, onc_time now);
/* What keeps the queue from flowing. */
onc_obstacle onc_dispatcher_obstacle(onc_dispatcher *dispatcher, onc_time now);
/* The oldest request that has waited `since` or longer and that `suits`, which is called under the lock; or
 * NULL. */
onc_exchange *onc_dispatcher_find_held_up(onc_dispatcher *dispatcher, onc_time since,
                                          bool (*suits)(const onc_exchange *));
/* Adds the running requests that no connection accounts for, if they arrived `since` or later. The I/O thread
 * must be at rest. */
void onc_dispatcher_count(onc_dispatcher *dispatcher, onc_time since, onc_drain_counts *counts);

/* Any thread. */
void onc_dispatcher_resize(onc_dispatcher *dispatcher, size_t min_threads, size_t max_threads);
/* Any thread. Says that the system has refused a thread. */
void onc_dispatcher_note_refusal(onc_dispatcher *dispatcher);
/* Any thread. Stores a reference to each running request, up to `room`, and returns how many it stored. */
size_t onc_dispatcher_list_running(onc_dispatcher *dispatcher, onc_exchange **exchanges, size_t room);

/* For the other files of this folder. */
onc_dispatcher *onc_dispatcher_lock(onc_dispatcher *dispatcher);
void onc_dispatcher_unlock(onc_dispatcher *dispatcher);
/* Under the lock, after any change to the pool. Wakes whoever has something to do. */
void onc_dispatcher_decide(onc_dispatcher *dispatcher, onc_time now);
void onc_dispatcher_decide_and_unlock(onc_dispatcher *dispatcher, onc_time now);

static inline onc_exchange *onc_exchange_on(onc_link *busy_thread) {
  return ONC_OWNER(ONC_OWNER(busy_thread, onc_pool_thread, link)->job, onc_exchange, job);
}

#endif
