#include "support/simulation.h"

#include "schedule/admission.h"
#include "schedule/step_aside.h"

#define SLICE (100 * ONC_MILLISECOND)
/* From the end of a wait to the unlocking. */
#define LOCKED_TAIL (10 * ONC_MICROSECOND)

typedef enum { ASLEEP, WANTING, HOLDING, WAITING, BLOCKED, PARKED } activity;

typedef struct {
  onc_pool_thread thread;
  activity doing;
  onc_time wakes;
  onc_time left; /* Of the current computation. */
  int waits_left;
  onc_time since; /* Wanting, or parked. */
  uint64_t ticket;
  bool returning; /* From a stay aside. */
} sim_thread;

typedef struct {
  sim_setup *setup;
  onc_pool pool;
  sim_thread threads[SIM_MOST_THREADS + 2], *holder, *lock_holder, *background;
  size_t thread_count, ended;
  onc_time now, held_since, next_tick;
  uint64_t tickets;
} world;

onc_policy sim_default_policy(void) {
  return (onc_policy){.max_threads = SIM_MOST_THREADS,
                      .long_request_limit = 5,
                      .gvl_admission = true,
                      .step_aside = true,
                      .health_checks = true,
                      .overtake_limit = 5 * ONC_SECOND,
                      .forced_admission_after = 50 * ONC_MILLISECOND,
                      .long_request_after = 20 * ONC_MILLISECOND,
                      .step_aside_limit = 40 * ONC_MILLISECOND,
                      .long_request_turn = 10 * ONC_MILLISECOND};
}

static bool mishap(world *w, size_t odds) { return w->setup->chaos && random_one_in(w->setup->chaos, odds); }

static sim_request *request_of(sim_thread *thread) { return ONC_OWNER(thread->thread.job, sim_request, job); }

static void wake(onc_pool_thread *woken) {
  sim_thread *thread = woken ? ONC_OWNER(woken, sim_thread, thread) : NULL;
  if (thread && (thread->doing == ASLEEP || thread->doing == PARKED)) thread->wakes = 0;
}

static void decide(world *w) {
  onc_aside_recall(&w->pool, w->now, wake);
  wake(onc_admission_wake_one(&w->pool, w->now));
  onc_time due = onc_sooner(onc_admission_deadline(&w->pool, w->now), onc_aside_deadline(&w->pool, w->now));
  w->next_tick = onc_sooner(w->next_tick, due);
}

static void report(world *w, sim_thread *thread, onc_gvl_state state) {
  if (!thread->thread.job && thread != w->background) return;
  do onc_pool_observe(&w->pool, &thread->thread, state, w->now);
  while (mishap(w, 10));
  decide(w);
}

static void want(world *w, sim_thread *thread) {
  thread->doing = WANTING;
  thread->wakes = ONC_NEVER;
  thread->since = w->now;
  thread->ticket = ++w->tickets;
  if (thread != w->background && !mishap(w, 20)) report(w, thread, ONC_GVL_STALLED);
}

static void release(world *w, activity doing, onc_time wakes) {
  sim_thread *thread = w->holder;
  w->holder = NULL;
  thread->doing = doing;
  thread->wakes = wakes;
  thread->since = w->now;
  report(w, thread, ONC_GVL_IDLE);
}

static void add_threads(world *w) {
  while (onc_pool_needs_thread(&w->pool)) {
    sim_thread *thread = &w->threads[w->thread_count++];
    onc_pool_join(&w->pool, &thread->thread);
    want(w, thread);
  }
}

static void add_background(world *w) {
  w->background = &w->threads[w->thread_count++];
  w->background->left = ONC_NEVER / 2;
  onc_pool_thread_init(&w->background->thread);
  want(w, w->background);
}

static void take(world *w) {
  sim_thread *thread = w->holder;
  if (onc_admission_admit(&w->pool, &thread->thread, w->now)) {
    request_of(thread)->starts++;
    thread->left = request_of(thread)->compute;
    thread->waits_left = request_of(thread)->waits;
    add_threads(w);
  } else {
    release(w, ASLEEP, 0);
  }
  decide(w);
}

static sim_thread *first_in_line(world *w, activity doing) {
  sim_thread *first = NULL;
  for (sim_thread *thread = w->threads; thread < w->threads + w->thread_count; thread++)
    if (thread->doing == doing && (!first || thread->ticket < first->ticket)) first = thread;
  return first;
}

static void unlock(world *w) {
  w->holder->left = request_of(w->holder)->compute;
  w->lock_holder = NULL;
  sim_thread *next = first_in_line(w, BLOCKED);
  if (!next) return;
  onc_pool_note_lock_wait(&w->pool, &next->thread, w->now);
  want(w, next);
}

static void begin_wait(world *w) {
  sim_thread *thread = w->holder;
  sim_request *request = request_of(thread);
  if (request->locks && w->lock_holder) {
    release(w, BLOCKED, ONC_NEVER);
    return;
  }
  if (request->locks) w->lock_holder = thread;
  thread->waits_left--;
  thread->left = request->locks ? LOCKED_TAIL : request->compute;
  release(w, WAITING, w->now + request->wait);
}

static void end_computation(world *w) {
  sim_thread *thread = w->holder;
  if (w->lock_holder == thread) {
    unlock(w);
  } else if (thread->waits_left > 0) {
    begin_wait(w);
  } else {
    request_of(thread)->ended = w->now;
    w->ended++;
    onc_pool_finish(&w->pool, &thread->thread, w->now);
    take(w);
  }
}

static void unpark(world *w, sim_thread *thread) {
  if (thread != w->background)
    request_of(thread)->longest_aside = onc_later(request_of(thread)->longest_aside, w->now - thread->since);
  onc_aside_unpark(&w->pool, &thread->thread, w->now);
  thread->returning = true;
  decide(w);
  want(w, thread);
}

static void awaken(world *w, sim_thread *thread) {
  if (thread->doing == PARKED) {
    thread->wakes = onc_aside_review(&w->pool, &thread->thread, w->now);
    if (thread->wakes <= w->now) unpark(w, thread);
    return;
  }
  if (thread->doing == ASLEEP) {
    bool woken = thread->thread.state == ONC_THREAD_WAKING;
    thread->wakes = woken ? onc_admission_approach(&w->pool, &thread->thread, w->now) : ONC_NEVER;
    if (thread->wakes > w->now) {
      if (woken) decide(w);
      return;
    }
  }
  want(w, thread);
}

static onc_time slice_ends(world *w) {
  sim_thread *next = first_in_line(w, WANTING);
  return next && w->holder ? onc_later(next->since, w->held_since) + SLICE : ONC_NEVER;
}

static void pass_gvl(world *w) {
  if (slice_ends(w) <= w->now) {
    sim_thread *preempted = w->holder;
    /* Ruby 3.2 reports no release here, but nothing of the background is followed on it. */
    if (preempted == w->background || !mishap(w, 2)) release(w, WAITING, 0);
    w->holder = NULL;
    want(w, preempted);
    report(w, preempted, ONC_GVL_STALLED);
  }
  while (!w->holder && (w->holder = first_in_line(w, WANTING))) {
    sim_thread *thread = w->holder;
    thread->doing = HOLDING;
    w->held_since = w->now;
    if (thread->returning) onc_aside_return(&w->pool, &thread->thread, w->now);
    thread->returning = false;
    thread->thread.job || thread == w->background ? report(w, thread, ONC_GVL_RUNNING) : take(w);
  }
}

static void tick(world *w) {
  w->next_tick = ONC_NEVER;
  bool heard = onc_aside_request_yield(&w->pool, w->now) && !mishap(w, 4);
  if (heard && w->holder && onc_aside_park(&w->pool, &w->holder->thread, w->now)) release(w, PARKED, 0);
  decide(w);
}

static void disturb(world *w) {
  sim_thread *thread = &w->threads[random_below(w->setup->chaos, w->thread_count)];
  if (thread->doing == PARKED) unpark(w, thread);
  if (thread->doing == ASLEEP) want(w, thread);
  onc_job *job = onc_oldest_job(&w->pool.queue);
  if (!job) return;
  onc_pool_withdraw(&w->pool, job);
  decide(w);
  onc_pool_enqueue(&w->pool, job);
  w->next_tick = w->now;
}

static void advance(world *w, onc_time next) {
  next = onc_sooner(onc_sooner(next, w->next_tick), slice_ends(w));
  if (w->holder) next = onc_sooner(next, w->now + w->holder->left);
  for (size_t i = 0; i < w->thread_count; i++) next = onc_sooner(next, w->threads[i].wakes);
  next = onc_later(next, w->now + 1);
  if (w->holder) w->holder->left -= next - w->now;
  if (w->holder && w->holder == w->background) w->setup->background_held += next - w->now;
  w->now = next;
}

bool sim_run(sim_setup *setup, sim_request *requests, size_t count, onc_time limit) {
  world whole = {.setup = setup, .next_tick = ONC_NEVER}, *w = &whole;
  onc_pool_init(&w->pool, &setup->policy);
  add_threads(w);
  if (setup->background) add_background(w);
  for (size_t arrived = 0; w->now < limit;) {
    for (; arrived < count && requests[arrived].arrives <= w->now; w->next_tick = w->now, arrived++) {
      requests[arrived].job.arrived = requests[arrived].arrives;
      onc_pool_enqueue(&w->pool, &requests[arrived].job);
    }
    if (w->holder && w->holder->left <= 0) end_computation(w);
    if (w->ended == count) break;
    if (mishap(w, 50)) disturb(w);
    if (w->next_tick <= w->now) tick(w);
    for (size_t i = 0; i < w->thread_count; i++)
      if (w->threads[i].wakes <= w->now) awaken(w, &w->threads[i]);
    pass_gvl(w);
    if (onc_pool_occupied(&w->pool) > setup->most_busy) setup->most_busy = onc_pool_occupied(&w->pool);
    if (w->pool.contending > setup->most_contending) setup->most_contending = w->pool.contending;
    advance(w, arrived < count ? requests[arrived].arrives : limit);
  }
  return w->ended == count;
}
