/* An app thread's place in the pool. */
#ifndef ONC_THREADS_APP_THREAD_H
#define ONC_THREADS_APP_THREAD_H

#include "threads/waiter.h"

typedef struct {
  onc_waiter waiter;
  uint64_t number;

  /* Under the dispatcher's lock. */
  onc_time idle_since;
  bool dismissed; /* It has left the pool. */

  /* The thread's own. */
  onc_time cpu_mark, gc_mark; /* Those clocks when its request started. */
  onc_time cpu_read, cpu_read_at;
  onc_time yields_at; /* When it next lets other threads have the GVL. */
} onc_app_thread;

/* Whether `create` is worth calling. Takes no lock. */
bool onc_app_thread_wanted(onc_dispatcher *dispatcher);
/* Reserves a place for a thread that the caller must start, or NULL if the pool has enough. */
onc_app_thread *onc_app_thread_create(onc_dispatcher *dispatcher);
void onc_app_thread_destroy(onc_app_thread *thread);

/* The rest is for that thread, except as noted. `gc` is the time that the process has spent in GC. */

/* Whether any request waits. Takes no lock. */
bool onc_app_thread_has_work(onc_app_thread *thread);
/* Never blocks. The exchange is borrowed until `finish`. NULL means: wait, then try again. */
onc_exchange *onc_app_thread_take(onc_app_thread *thread, onc_time now, onc_time gc);
/* Returns when `take` is worth trying, or on an interrupt. False if the thread has been dismissed. */
bool onc_app_thread_wait(onc_app_thread *thread);
/* False between requests. */
bool onc_app_thread_timing(onc_app_thread *thread, onc_time gc, onc_timing *timing);
/* What the logs call its current request. */
void onc_app_thread_name_route(onc_app_thread *thread, onc_slice route);
/* Ends its current request. Returns whether to let other requests have the GVL before taking another. */
bool onc_app_thread_finish(onc_app_thread *thread, onc_time now, onc_time gc);

#endif
