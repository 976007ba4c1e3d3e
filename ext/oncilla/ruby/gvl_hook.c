/* Tells the pool what each app thread does with the GVL, and makes a long request give it up.
 * All that differs between Ruby versions is here. */
#include "ruby/binding.h"

#include <errno.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <ruby/version.h>

#if RUBY_API_VERSION_CODE >= 30300

/* An event can be reported on another thread than the one it is about. */
#define THREAD_OF_EVENT(data) onc_rb_app_thread_of((data)->thread)

static onc_app_thread *own_thread(void) { return onc_rb_app_thread_of(rb_thread_current()); }

/* Under M:N threading, a thread that loses the GVL can resume on another native thread. If that happens in a
 * finalizer, Ruby 4.0 goes on to use the former one's thread-local storage, and crashes. So app threads stay
 * put. */
void onc_rb_set_own_thread(onc_app_thread *thread) {
#if RUBY_API_VERSION_CODE >= 30400
  if (thread && !own_thread()) rb_thread_lock_native_thread();
#endif
  onc_rb_map_thread(rb_thread_current(), thread);
}

#else

static _Thread_local onc_app_thread *current_app_thread;

void onc_rb_set_own_thread(onc_app_thread *thread) { current_app_thread = thread; }

static onc_app_thread *own_thread(void) { return current_app_thread; }

#define THREAD_OF_EVENT(data) own_thread()

#endif

static onc_app_thread *usable(onc_app_thread *thread) {
  return thread && !onc_context_inherited_by_fork(thread->dispatcher->context) ? thread : NULL;
}

onc_app_thread *onc_rb_own_thread(void) { return usable(own_thread()); }

#if RUBY_API_VERSION_CODE >= 30200

/* Runs under Ruby's scheduler locks, mostly without the GVL. It must not call Ruby or touch its heap. */
static void on_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *unused) {
  (void)unused;
  onc_app_thread *thread = usable(THREAD_OF_EVENT(data));
  if (!thread) return;
  int error = errno; /* The thread may be on its way back from a system call. */
  onc_app_thread_observe(thread, event == RUBY_INTERNAL_THREAD_EVENT_RESUMED ? ONC_GVL_RUNNING
                                 : event == RUBY_INTERNAL_THREAD_EVENT_READY ? ONC_GVL_STALLED
                                                                             : ONC_GVL_IDLE);
  errno = error;
}

/* Once per process, and never removed: removing takes a lock that a fork can leave held. */
static bool watch_gvl(void) {
  static rb_internal_thread_event_hook_t *hook;
  rb_event_flag_t events = RUBY_INTERNAL_THREAD_EVENT_READY | RUBY_INTERNAL_THREAD_EVENT_RESUMED |
                           RUBY_INTERNAL_THREAD_EVENT_SUSPENDED;
  if (!hook) hook = rb_internal_thread_add_event_hook(on_event, events, NULL);
  return hook != NULL;
}

#else

static bool watch_gvl(void) { return false; }

#endif

#if RUBY_API_VERSION_CODE >= 30300

static rb_postponed_job_handle_t step_aside_job;
static VALUE gc_time_key;

static void *stay_aside(void *thread) {
  onc_app_thread_stay_aside(thread);
  return NULL;
}

static void interrupt(void *thread) { onc_app_thread_interrupt(thread); }

/* GC.total_time is finer, but a method call checks interrupts. */
static onc_time gc_clock(void) { return (onc_time)rb_gc_stat(gc_time_key) * ONC_MILLISECOND; }

/* Ruby discards whatever a job raises, so nothing here may check interrupts. One that is pending ends the
 * stay, and Ruby delivers it once the job has returned. */
static void step_aside(void *unused) {
  (void)unused;
  onc_app_thread *thread = onc_rb_own_thread();
  if (!thread || !onc_app_thread_step_aside(thread, gc_clock())) return;
  int error = errno; /* The app may be about to read it. */
  rb_thread_call_without_gvl2(stay_aside, thread, interrupt, thread);
  onc_app_thread_return(thread);
  errno = error;
}

/* From a thread that Ruby does not know, this reaches whichever thread has the GVL. */
static void request_yield(void) { rb_postponed_job_trigger(step_aside_job); }

static void offer_stepping_aside(onc_settings *settings) {
  gc_time_key = ID2SYM(rb_intern("time"));
  gc_clock(); /* The first call allocates. */
  step_aside_job = rb_postponed_job_preregister(0, step_aside, NULL);
  if (step_aside_job != POSTPONED_JOB_HANDLE_INVALID) settings->request_yield = request_yield;
}

#else

static void offer_stepping_aside(onc_settings *settings) {}

#endif

void onc_rb_hook_gvl(onc_settings *settings) {
  onc_policy *policy = &settings->policy;
  settings->sees_gvl = watch_gvl();
  policy->gvl_admission &= settings->sees_gvl;
  settings->request_yield = NULL;
  if (policy->gvl_admission && policy->step_aside) offer_stepping_aside(settings);
  policy->step_aside = settings->request_yield != NULL;
}
