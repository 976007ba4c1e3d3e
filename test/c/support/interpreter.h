/* A stand-in for Ruby: real threads that share a GVL, and call the core as ext/oncilla/ruby does.
 *
 * It reports events and calls unblock functions under its own locks, as Ruby does, and each thread dawdles at
 * random where a system might deschedule it. Like Ruby, there is one to a process. */
#ifndef ONC_TEST_INTERPRETER_H
#define ONC_TEST_INTERPRETER_H

#include "threads/app_thread.h"

typedef struct vm_thread vm_thread;
/* Runs with the GVL. */
typedef void vm_app(vm_thread *self, onc_exchange *exchange);

/* Starts the threads that the dispatcher asks for. */
void vm_start(onc_dispatcher *dispatcher, vm_app *app, uint64_t seed);
/* After the engine's halt. */
void vm_join(void);

/* For `request_yield`. */
void vm_request_yield(void);
/* Any thread. Wakes one of the app's threads, as Thread#wakeup does, or kills it. */
void vm_interrupt(size_t pick, bool kill);

/* For apps. Once a thread has been killed, these return at once and the app must not answer. */
bool vm_killed(const vm_thread *self);
/* Keeps the GVL, but for switches and requests to yield. It sleeps, which the thread cannot tell from a busy
 * machine. */
void vm_compute(vm_thread *self, onc_time duration);
/* The same as a call into C, which heeds neither. */
void vm_compute_deafly(vm_thread *self, onc_time duration);
void vm_sleep(vm_thread *self, onc_time duration);
/* The app's one Mutex. */
void vm_lock(vm_thread *self);
void vm_unlock(vm_thread *self);
void vm_mark_io_bound(vm_thread *self);
/* Holds a pooled connection for so long. */
void vm_query(vm_thread *self, onc_time duration);

#endif
