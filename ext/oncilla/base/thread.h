/* The parts of POSIX threads that differ between systems. */
#ifndef ONC_BASE_THREAD_H
#define ONC_BASE_THREAD_H

#include <pthread.h>

#include "base/clock.h"

/* Starts a thread that receives no signal but those of its own faults. Returns 0 or an errno value. */
int onc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* Starts `count` threads at once and ends them. Returns 0, or the errno value of a refusal. */
int onc_thread_find_room(int count);
/* Says how many app threads there are about to be. */
void onc_thread_expect(size_t count);
/* Names the calling thread, in at most 15 bytes. */
void onc_thread_name(const char *name);

/* A condition whose deadlines are on the monotonic clock. */
void onc_cond_init(pthread_cond_t *cond);
void onc_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, onc_time deadline);

#endif
