/* Connects Ruby's threads to their seats: what each does with the GVL, and how a long request gives it up.
 * All that differs between Ruby versions is here. */
#include "ruby/binding.h"

#include <errno.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <ruby/version.h>

#if RUBY_API_VERSION_CODE >= 30300

/* An event can be reported on another thread than the one it is about. */
#define SEAT_OF_EVENT(data) onc_rb_seat_of((data)->thread)

static onc_seat *own_seat(void) { return onc_rb_seat_of(rb_thread_current()); }

/* Under M:N threading, a thread that loses the GVL can resume on another native thread. If that happens in a
 * finalizer, Ruby 4.0 goes on to use the former one's thread-local storage, and crashes. So app threads stay
 * put. */
void onc_rb_set_own_seat(onc_seat *seat) {
#if RUBY_API_VERSION_CODE >= 30400
  if (seat && !own_seat()) rb_thread_lock_native_thread();
#endif
  onc_rb_assign_seat(rb_thread_current(), seat);
}

#else

static _Thread_local onc_seat *thread_seat;

void onc_rb_set_own_seat(onc_seat *seat) { thread_seat = seat; }

static onc_seat *own_seat(void) { return thread_seat; }

#define SEAT_OF_EVENT(data) own_seat()

#endif

static onc_seat *usable(onc_seat *seat) { return seat && !onc_engine_forsaken(seat->engine) ? seat : NULL; }

onc_seat *onc_rb_own_seat(void) { return usable(own_seat()); }

#if RUBY_API_VERSION_CODE >= 30200

/* Runs under Ruby's scheduler locks, mostly without the GVL. It must not call Ruby or touch its heap. */
static void on_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *unused) {
  (void)unused;
  onc_seat *seat = usable(SEAT_OF_EVENT(data));
  if (!seat) return;
  int error = errno; /* The thread may be on its way back from a system call. */
  onc_seat_observe(seat, event == RUBY_INTERNAL_THREAD_EVENT_RESUMED ? ONC_GVL_RUNNING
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

static void *stay_aside(void *seat) {
  onc_seat_stay_aside(seat);
  return NULL;
}

static void interrupt(void *seat) { onc_seat_interrupt(seat); }

/* GC.total_time is finer, but a method call checks interrupts. */
static onc_time gc_clock(void) { return (onc_time)rb_gc_stat(gc_time_key) * ONC_MILLISECOND; }

/* Ruby discards whatever a job raises, so nothing here may check interrupts. One that is pending ends the
 * stay, and Ruby delivers it once the job has returned. */
static void step_aside(void *unused) {
  (void)unused;
  onc_seat *seat = onc_rb_own_seat();
  if (!seat || !onc_seat_step_aside(seat, gc_clock())) return;
  int error = errno; /* The app may be about to read it. */
  rb_thread_call_without_gvl2(stay_aside, seat, interrupt, seat);
  onc_seat_return(seat);
  errno = error;
}

/* From a thread that Ruby does not know, this reaches whichever thread has the GVL. */
static void nudge(void) { rb_postponed_job_trigger(step_aside_job); }

static void offer_stepping_aside(onc_settings *settings) {
  gc_time_key = ID2SYM(rb_intern("time"));
  gc_clock(); /* The first call allocates. */
  step_aside_job = rb_postponed_job_preregister(0, step_aside, NULL);
  if (step_aside_job != POSTPONED_JOB_HANDLE_INVALID) settings->nudge_gvl_holder = nudge;
}

#else

static void offer_stepping_aside(onc_settings *settings) {}

#endif

void onc_rb_hook_gvl(onc_settings *settings) {
  onc_policy *policy = &settings->policy;
  settings->sees_gvl = watch_gvl();
  policy->gvl_admission &= settings->sees_gvl;
  settings->nudge_gvl_holder = NULL;
  if (policy->gvl_admission && policy->step_aside) offer_stepping_aside(settings);
  policy->step_aside = settings->nudge_gvl_holder != NULL;
}
