#include "base/thread.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

int onc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  /* A fault whose signal is blocked ends the process without a word. */
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&all, faults[i]);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static void *start_the_rest(void *count) {
  *(int *)count = onc_thread_find_room(*(int *)count);
  return NULL;
}

int onc_thread_find_room(int count) {
  if (count <= 0) return 0;
  pthread_t thread;
  int rest_then_error = count - 1;
  int error = onc_thread_start(&thread, start_the_rest, &rest_then_error);
  if (error) return error;
  pthread_join(thread, NULL);
  return rest_then_error;
}

/* From Linux 6.17, a process's futex table is sized for its CPUs, and a wake-up among many threads walks long
 * chains. Older kernels refuse the call, and need none. */
void onc_thread_expect(size_t count) {
#ifdef __linux__
  enum { FUTEX_HASH = 78, SET_SLOTS = 1, MANY = 128, SLOTS = 4096 };
  static atomic_bool enlarged;
  if (count >= MANY && !atomic_exchange(&enlarged, true))
    prctl(FUTEX_HASH, (unsigned long)SET_SLOTS, (unsigned long)SLOTS, 0UL, 0UL);
#else
  (void)count;
#endif
}

static struct timespec to_timespec(onc_time time) {
  return (struct timespec){.tv_sec = (time_t)(time / ONC_SECOND), .tv_nsec = (long)(time % ONC_SECOND)};
}

#ifdef __APPLE__

void onc_thread_name(const char *name) { pthread_setname_np(name); }

void onc_cond_init(pthread_cond_t *cond) { pthread_cond_init(cond, NULL); }

static void timed_wait(pthread_cond_t *cond, pthread_mutex_t *lock, onc_time deadline) {
  struct timespec left = to_timespec(onc_later(deadline - onc_now(), 0));
  pthread_cond_timedwait_relative_np(cond, lock, &left);
}

#else

void onc_thread_name(const char *name) { pthread_setname_np(pthread_self(), name); }

void onc_cond_init(pthread_cond_t *cond) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(cond, &attributes);
  pthread_condattr_destroy(&attributes);
}

static void timed_wait(pthread_cond_t *cond, pthread_mutex_t *lock, onc_time deadline) {
  struct timespec until = to_timespec(deadline);
  pthread_cond_timedwait(cond, lock, &until);
}

#endif

void onc_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, onc_time deadline) {
  if (deadline >= ONC_NEVER)
    pthread_cond_wait(cond, lock);
  else
    timed_wait(cond, lock, deadline);
}
