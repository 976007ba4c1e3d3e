/* Tells the pool what each thread does with the GVL, and makes one give it up. All that differs between Ruby
 * versions is here. */
#include "ruby/binding.h"

#include <errno.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <ruby/version.h>
#include <sched.h>

/* That of the Ruby thread which last ran on this native one. */
static _Thread_local onc_waiter *native_waiter;

#if RUBY_API_VERSION_CODE >= 30300

/* An event can be reported on another thread than the one it is about. */
#define WAITER_OF_EVENT(data) onc_rb_waiter_of((data)->thread)

static onc_waiter *own_waiter(void) { return onc_rb_waiter_of(rb_thread_current()); }

/* Under M:N threading, a thread that loses the GVL can resume on another native thread. If that happens in a
 * finalizer, Ruby 4.0 goes on to use the former one's thread-local storage, and crashes. So any that may be
 * parked stays put. */
static void keep_native_thread(void) {
#if RUBY_API_VERSION_CODE >= 30400
  static _Thread_local VALUE kept_by;
  if (kept_by != rb_thread_current()) rb_thread_lock_native_thread();
  kept_by = rb_thread_current();
#endif
}

/* Ruby counts a thread's stack as malloc pressure, though it is barely touched. Every few threads would bring
 * a collection that scans all the others. */
static void discount_stack(void) {
  static _Thread_local VALUE discounted;
  if (discounted == rb_thread_current()) return;
  discounted = rb_thread_current();
  VALUE sizes = rb_const_get(rb_path2class("RubyVM"), rb_intern("DEFAULT_PARAMS"));
  rb_gc_adjust_memory_usage(-NUM2SSIZET(rb_hash_fetch(sizes, ID2SYM(rb_intern("thread_vm_stack_size")))));
}

void onc_rb_set_own_waiter(onc_waiter *waiter) {
  if (waiter) {
    keep_native_thread();
    discount_stack();
  }
  onc_rb_map_thread(rb_thread_current(), native_waiter = waiter);
}

#else

#define WAITER_OF_EVENT(data) own_waiter()

static onc_waiter *own_waiter(void) { return native_waiter; }

void onc_rb_set_own_waiter(onc_waiter *waiter) { native_waiter = waiter; }

#endif

static bool usable(const onc_dispatcher *dispatcher) {
  return dispatcher && !onc_context_inherited_by_fork(dispatcher->context);
}

onc_waiter *onc_rb_own_waiter(void) {
  onc_waiter *waiter = own_waiter();
  return waiter && usable(waiter->dispatcher) ? waiter : NULL;
}

onc_app_thread *onc_rb_own_thread(void) {
  onc_waiter *waiter = onc_rb_own_waiter();
  return waiter && waiter->thread.member ? ONC_OWNER(waiter, onc_app_thread, waiter) : NULL;
}

/* Written with the GVL. An event without it counts itself among the readers. */
static onc_dispatcher *_Atomic background_dispatcher;
static atomic_int background_readers;

/* Readers that a fork has left behind will never leave. */
static void forget_readers(void) { background_readers = 0; }

void onc_rb_schedule_background(onc_dispatcher *dispatcher) {
  static bool follows_forks;
  if (!follows_forks) follows_forks = pthread_atfork(NULL, NULL, forget_readers) == 0;
  if (dispatcher->context->settings.policy.step_aside) background_dispatcher = dispatcher;
}

void onc_rb_forget_dispatcher(const onc_dispatcher *dispatcher) {
  if (background_dispatcher == dispatcher) background_dispatcher = NULL;
  while (background_readers > 0) sched_yield();
}

#if RUBY_API_VERSION_CODE >= 30200

static void observe_background(onc_gvl_state state) {
  if (state == ONC_GVL_STALLED || !background_dispatcher) return;
  background_readers++;
  onc_dispatcher *dispatcher = background_dispatcher;
  if (usable(dispatcher)) onc_waiter_observe_background(dispatcher, state);
  background_readers--;
}

/* Runs under Ruby's scheduler locks, mostly without the GVL. It must not call Ruby or touch its heap. */
static void on_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *unused) {
  (void)unused;
  int error = errno; /* The thread may be on its way back from a system call. */
  onc_gvl_state state = event == RUBY_INTERNAL_THREAD_EVENT_RESUMED ? ONC_GVL_RUNNING
                        : event == RUBY_INTERNAL_THREAD_EVENT_READY ? ONC_GVL_STALLED
                                                                    : ONC_GVL_IDLE;
  onc_waiter *waiter = WAITER_OF_EVENT(data);
  if (!waiter)
    observe_background(state);
  else if (usable(waiter->dispatcher))
    onc_waiter_observe(waiter, state, state == ONC_GVL_STALLED ? native_waiter : NULL);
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

/* A background thread that has been in no request's way for so long is forgiven. */
#define BACKGROUND_MEMORY ONC_SECOND

static rb_postponed_job_handle_t step_aside_job;

static void *stay_aside(void *waiter) {
  onc_waiter_stay_aside(waiter);
  return NULL;
}

static void interrupt(void *waiter) { onc_waiter_interrupt(waiter); }

/* Ruby discards whatever a job raises, so nothing here may check interrupts. One that is pending ends the
 * stay, and Ruby delivers it once the job has returned. */
static void step_aside(onc_waiter *waiter) {
  if (!onc_waiter_step_aside(waiter)) return;
  rb_thread_call_without_gvl2(stay_aside, waiter, interrupt, waiter);
  onc_waiter_return(waiter);
}

/* Whether it has computed as much as a long request since it first was in the way. An event loop or a timer
 * seldom has, and is not made to wait. */
static bool computes(const onc_policy *policy) {
  static _Thread_local onc_time last_asked, cpu_then;
  onc_time now = onc_now(), cpu = onc_read_clock(CLOCK_THREAD_CPUTIME_ID);
  if (now - last_asked > BACKGROUND_MEMORY) cpu_then = cpu;
  last_asked = now;
  return cpu - cpu_then >= policy->long_request_after;
}

/* The main thread handles signals. */
static void step_aside_in_background(onc_dispatcher *dispatcher) {
  static _Thread_local bool owes_interrupt;
  if (rb_thread_current() == rb_thread_main() || !computes(&dispatcher->context->settings.policy)) return;
  keep_native_thread();
  onc_waiter waiter;
  onc_waiter_init(&waiter, dispatcher);
  waiter.owes_interrupt = owes_interrupt;
  step_aside(&waiter);
  owes_interrupt = waiter.owes_interrupt;
  onc_waiter_destroy(&waiter);
}

static void on_request_to_yield(void *unused) {
  (void)unused;
  int error = errno; /* The app may be about to read it. */
  if (onc_rb_own_waiter())
    step_aside(onc_rb_own_waiter());
  else if (usable(background_dispatcher))
    step_aside_in_background(background_dispatcher);
  errno = error;
}

/* From a thread that Ruby does not know, this reaches whichever thread has the GVL. */
static void request_yield(void) { rb_postponed_job_trigger(step_aside_job); }

static void offer_stepping_aside(onc_settings *settings) {
  step_aside_job = rb_postponed_job_preregister(0, on_request_to_yield, NULL);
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
