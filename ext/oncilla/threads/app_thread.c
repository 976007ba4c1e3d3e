#include "threads/app_thread.h"

#include <stdlib.h>

#include "base/thread.h"
#include "exchange/accounting.h"
#include "exchange/response_writer.h"
#include "schedule/admission.h"
#include "schedule/streams.h"

#define CPU_CLOCK_TOLERANCE (100 * ONC_MICROSECOND)
/* Every collection scans the stacks that streams have left behind, so they wait only briefly for the next. */
#define EXCESS_PATIENCE ONC_SECOND

static onc_dispatcher *lock(onc_app_thread *thread) { return onc_dispatcher_lock(thread->waiter.dispatcher); }

static onc_pool_thread *in_pool(onc_app_thread *thread) { return &thread->waiter.thread; }

static void dismiss(onc_dispatcher *dispatcher, onc_app_thread *thread) {
  if (!thread->dismissed) onc_pool_leave(&dispatcher->pool, in_pool(thread));
  thread->dismissed = true;
}

bool onc_app_thread_wanted(onc_dispatcher *dispatcher) {
  return atomic_load_explicit(&dispatcher->needs_thread, memory_order_relaxed);
}

onc_app_thread *onc_app_thread_create(onc_dispatcher *dispatcher) {
  onc_dispatcher_lock(dispatcher);
  onc_time now = onc_now();
  onc_app_thread *thread =
      !dispatcher->stopped && onc_pool_needs_thread(&dispatcher->pool) ? calloc(1, sizeof *thread) : NULL;
  if (thread) {
    onc_waiter_init(&thread->waiter, dispatcher);
    thread->number = ++dispatcher->threads_created;
    thread->idle_since = now;
    onc_pool_join(&dispatcher->pool, in_pool(thread));
  }
  size_t threads = dispatcher->pool.threads;
  onc_dispatcher_decide_and_unlock(dispatcher, now);
  onc_thread_expect(threads);
  return thread;
}

void onc_app_thread_destroy(onc_app_thread *thread) {
  /* It was killed with a request in hand. A response that has begun may be another thread's by now. */
  onc_exchange *unanswered = onc_exchange_of(in_pool(thread)->job);
  if (unanswered && !unanswered->writer.busy && !unanswered->writer.committed) onc_writer_abort(unanswered);
  onc_time now = onc_now();
  onc_app_thread_finish(thread, now, thread->gc_mark);
  onc_dispatcher *dispatcher = lock(thread);
  dismiss(dispatcher, thread);
  onc_dispatcher_decide_and_unlock(dispatcher, now);
  onc_waiter_destroy(&thread->waiter);
  free(thread);
}

bool onc_app_thread_has_work(onc_app_thread *thread) {
  return onc_slot_backlogged(thread->waiter.dispatcher->context->slot);
}

static void begin(const onc_app_thread *thread, onc_exchange *exchange) {
  onc_context *context = exchange->context;
  onc_exchange_retain(exchange);
  atomic_fetch_add_explicit(&exchange->account.parties, 1, memory_order_relaxed);
  onc_streams_start(&thread->waiter.dispatcher->pool, &exchange->job, exchange->job.started);
  exchange->run.thread_number = thread->number;
  exchange->run.queue_at_ceiling +=
      onc_stopwatch_read(&thread->waiter.dispatcher->at_ceiling, exchange->job.started);
  /* The thread read the clock before it had the lock, and so perhaps before the request came. */
  onc_time from = onc_later(exchange->job.started, exchange->arrival.queued_here);
  atomic_store_explicit(&exchange->run.deadline,
                        onc_sooner(from + context->settings.request_timeout, ONC_NEVER),
                        memory_order_relaxed);
  onc_histogram_add(&context->slot->totals.queue_wait,
                    onc_later(exchange->job.started - exchange->job.arrived, 0));
}

onc_exchange *onc_app_thread_take(onc_app_thread *thread, onc_time now, onc_time gc) {
  onc_dispatcher *dispatcher = lock(thread);
  onc_exchange *exchange =
      thread->dismissed ? NULL
                        : onc_exchange_of(onc_admission_admit(&dispatcher->pool, in_pool(thread), now));
  if (exchange) begin(thread, exchange);
  thread->idle_since = onc_sooner(thread->idle_since, now);
  thread->gc_mark = gc;
  onc_dispatcher_decide_and_unlock(dispatcher, now);
  return exchange;
}

/* Returns when to look again, having dismissed the thread if it is not needed. */
static onc_time stay_idle(onc_dispatcher *dispatcher, onc_app_thread *thread, onc_time now) {
  bool excess = onc_pool_has_excess_thread(&dispatcher->pool);
  onc_time patience =
      onc_sooner(dispatcher->context->settings.thread_idle_timeout, excess ? EXCESS_PATIENCE : ONC_NEVER);
  if (now - thread->idle_since >= patience) {
    if (excess || onc_pool_has_surplus_thread(&dispatcher->pool)) dismiss(dispatcher, thread);
    thread->idle_since = now;
  }
  return onc_sooner(thread->idle_since + patience, ONC_NEVER);
}

bool onc_app_thread_wait(onc_app_thread *thread) {
  onc_dispatcher *dispatcher = lock(thread);
  onc_pool_thread *own = in_pool(thread);
  while (!dispatcher->stopped && !thread->dismissed && !thread->waiter.interrupted) {
    onc_time now = onc_now();
    onc_time until = ONC_NEVER;
    if (own->state != ONC_THREAD_IDLE) {
      until = onc_admission_approach(&dispatcher->pool, own, now);
      if (until <= now) break;
      onc_dispatcher_decide(dispatcher, now);
      /* It went idle, and that decision woke it again, with a signal that it was not yet waiting for. */
      if (until == ONC_NEVER && own->state == ONC_THREAD_WAKING) continue;
    }
    if (own->state == ONC_THREAD_IDLE) until = stay_idle(dispatcher, thread, now);
    if (!thread->dismissed) onc_cond_wait_until(&thread->waiter.wake, &dispatcher->lock, until);
  }
  if (dispatcher->stopped) dismiss(dispatcher, thread);
  thread->waiter.interrupted = false;
  bool stays = !thread->dismissed;
  onc_dispatcher_unlock(dispatcher);
  return stays;
}

static onc_time cpu_clock(void) { return onc_read_clock(CLOCK_THREAD_CPUTIME_ID); }

/* Under M:N threading the CPU clock is not the Ruby thread's own, hence the bounds. A helper's GVL time
 * stands for its CPU time. */
static onc_timing measure(const onc_app_thread *thread, const onc_job *job, onc_time now, onc_time cpu,
                          onc_time gc) {
  onc_time helped = onc_job_held(job, now) - onc_thread_held(&thread->waiter.thread, now);
  onc_timing timing = {.queue = onc_later(job->started - job->arrived, 0),
                       .cpu = onc_later(onc_sooner(cpu - thread->cpu_mark + helped, now - job->started), 0),
                       .gc = onc_later(gc - thread->gc_mark, 0)};
  for (int state = 0; state < ONC_GVL_STATES; state++)
    timing.gvl[state] = onc_gvl_times_spent(&job->times, (onc_gvl_state)state, now);
  return timing;
}

bool onc_app_thread_timing(onc_app_thread *thread, onc_time gc, onc_timing *timing) {
  onc_time cpu = cpu_clock();
  onc_dispatcher *dispatcher = lock(thread);
  const onc_job *job = in_pool(thread)->job;
  if (job) *timing = measure(thread, job, onc_now(), cpu, gc);
  onc_dispatcher_unlock(dispatcher);
  return job != NULL;
}

/* Only this thread changes which job it has. */
void onc_app_thread_name_route(onc_app_thread *thread, onc_slice route) {
  onc_exchange *exchange = onc_exchange_of(in_pool(thread)->job);
  if (exchange && exchange->run.route.len == 0) onc_buffer_append(&exchange->run.route, route);
}

/* The CPU clock costs a system call. Just after a reading, the thread is taken to have run ever since. */
static onc_time estimate_cpu_clock(onc_app_thread *thread, onc_time now) {
  if (now - thread->cpu_read_at > CPU_CLOCK_TOLERANCE) {
    thread->cpu_read = cpu_clock();
    thread->cpu_read_at = now;
  }
  return thread->cpu_read + (now - thread->cpu_read_at);
}

/* One reading ends a request and starts the next. The thread counts as waking now, and what it does next
 * brings the decision. */
bool onc_app_thread_finish(onc_app_thread *thread, onc_time now, onc_time gc) {
  onc_time cpu = estimate_cpu_clock(thread, now);
  onc_dispatcher *dispatcher = lock(thread);
  onc_pool *pool = &dispatcher->pool;
  onc_pool_thread *helper = in_pool(thread)->partner;
  /* It may be waiting for a place that it no longer needs. */
  if (helper) pthread_cond_signal(&ONC_OWNER(helper, onc_waiter, thread)->wake);
  onc_exchange *finished = onc_exchange_of(onc_pool_finish(pool, in_pool(thread), now));
  bool others_wait = !pool->policy.gvl_admission && pool->contending > 0;
  if (finished) {
    finished->run.timing = measure(thread, &finished->job, now, cpu, gc);
    thread->idle_since = ONC_NEVER;
    if (atomic_load(&finished->run.lateness) == ONC_OVERDUE)
      atomic_fetch_sub(&dispatcher->context->slot->gauges.overdue, 1);
  }
  onc_dispatcher_unlock(dispatcher);
  thread->cpu_mark = cpu;
  if (finished) {
    onc_account_run(finished);
    onc_exchange_release(finished);
  }
  return others_wait;
}
