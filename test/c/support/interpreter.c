#include "support/interpreter.h"

#include "support/random.h"

#define SLICE (4 * ONC_MILLISECOND)
#define STEP (100 * ONC_MICROSECOND)

struct vm_thread {
  onc_app_thread *thread;
  test_random random;
  onc_time slice_ends;
  atomic_bool interrupted, killed;
  onc_link link;    /* Under `threads_lock`, as is the next. */
  bool unblockable; /* It is in a call that has an unblock function. */
};

static struct {
  onc_dispatcher *dispatcher;
  vm_app *app;
  uint64_t seed;
  atomic_bool yield_requested;

  pthread_mutex_t gvl_lock;
  pthread_cond_t passed;
  _Atomic uint64_t tickets, serving;

  pthread_mutex_t threads_lock;
  pthread_cond_t ended;
  onc_link threads;
  size_t alive;

  pthread_mutex_t app_lock;
} vm = {.gvl_lock = PTHREAD_MUTEX_INITIALIZER,
        .passed = PTHREAD_COND_INITIALIZER,
        .threads_lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
        .threads = {&vm.threads, &vm.threads},
        .app_lock = PTHREAD_MUTEX_INITIALIZER};

static void rest(onc_time duration) {
  nanosleep(&(struct timespec){duration / ONC_SECOND, duration % ONC_SECOND}, NULL);
}

static void dawdle(vm_thread *self) {
  if (random_one_in(&self->random, 3)) rest((onc_time)random_below(&self->random, 4 * STEP));
}

static void report(vm_thread *self, onc_gvl_state state) {
  if (self->thread) onc_waiter_observe(&self->thread->waiter, state, NULL);
}

static void acquire(vm_thread *self) {
  pthread_mutex_lock(&vm.gvl_lock);
  report(self, ONC_GVL_STALLED);
  for (uint64_t ticket = vm.tickets++; ticket != vm.serving;) pthread_cond_wait(&vm.passed, &vm.gvl_lock);
  report(self, ONC_GVL_RUNNING);
  pthread_mutex_unlock(&vm.gvl_lock);
  self->slice_ends = onc_now() + SLICE;
}

static void release(vm_thread *self) {
  pthread_mutex_lock(&vm.gvl_lock);
  report(self, ONC_GVL_IDLE);
  vm.serving++;
  pthread_cond_broadcast(&vm.passed);
  pthread_mutex_unlock(&vm.gvl_lock);
}

static void let_others_run(vm_thread *self) {
  if (vm.tickets - vm.serving < 2) return;
  release(self);
  acquire(self);
}

static bool allow_unblocking(vm_thread *self, bool allow) {
  pthread_mutex_lock(&vm.threads_lock);
  self->unblockable = allow = allow && !self->interrupted;
  pthread_mutex_unlock(&vm.threads_lock);
  return allow;
}

/* As rb_thread_call_without_gvl2, which skips the call if an interrupt is pending. Returns what that does. */
static bool without_gvl(vm_thread *self, bool (*call)(onc_app_thread *)) {
  if (!allow_unblocking(self, true)) return true;
  release(self);
  dawdle(self);
  bool result = call(self->thread);
  dawdle(self);
  allow_unblocking(self, false);
  acquire(self);
  return result;
}

static bool stay_aside(onc_app_thread *thread) {
  onc_waiter_stay_aside(&thread->waiter);
  return true;
}

static void check_interrupts(vm_thread *self) {
  self->interrupted = false;
  if (self->killed) return;
  if (atomic_exchange(&vm.yield_requested, false) && onc_waiter_step_aside(&self->thread->waiter)) {
    without_gvl(self, stay_aside);
    onc_waiter_return(&self->thread->waiter);
  }
  if (onc_now() >= self->slice_ends) let_others_run(self);
}

static onc_exchange *next_request(vm_thread *self) {
  if (onc_app_thread_finish(self->thread, onc_now(), 0) || random_one_in(&self->random, 8))
    let_others_run(self);
  while (!self->killed) {
    onc_exchange *exchange = onc_app_thread_take(self->thread, onc_now(), 0);
    if (exchange || !without_gvl(self, onc_app_thread_wait)) return exchange;
    check_interrupts(self);
  }
  return NULL;
}

static void replenish(void);

static void *work(void *argument) {
  vm_thread *self = argument;
  dawdle(self);
  acquire(self);
  for (onc_exchange *exchange; !self->killed && (exchange = next_request(self));) {
    replenish();
    vm.app(self, exchange);
  }
  onc_app_thread_destroy(self->thread);
  self->thread = NULL;
  replenish();
  release(self);

  pthread_mutex_lock(&vm.threads_lock);
  onc_unlink(&self->link);
  free(self);
  vm.alive--;
  pthread_cond_signal(&vm.ended);
  pthread_mutex_unlock(&vm.threads_lock);
  return NULL;
}

static void replenish(void) {
  for (onc_app_thread *thread;
       onc_app_thread_wanted(vm.dispatcher) && (thread = onc_app_thread_create(vm.dispatcher));) {
    vm_thread *added = calloc(1, sizeof *added);
    added->thread = thread;
    added->random = random_seeded(vm.seed + thread->number);
    pthread_mutex_lock(&vm.threads_lock);
    onc_list_append(&vm.threads, &added->link);
    vm.alive++;
    pthread_mutex_unlock(&vm.threads_lock);
    pthread_t id;
    if (pthread_create(&id, NULL, work, added) != 0) abort();
    pthread_detach(id);
  }
}

void vm_start(onc_dispatcher *dispatcher, vm_app *app, uint64_t seed) {
  vm.dispatcher = dispatcher;
  vm.app = app;
  vm.seed = seed;
  replenish();
}

void vm_join(void) {
  pthread_mutex_lock(&vm.threads_lock);
  while (vm.alive > 0) pthread_cond_wait(&vm.ended, &vm.threads_lock);
  pthread_mutex_unlock(&vm.threads_lock);
}

void vm_request_yield(void) { vm.yield_requested = true; }

void vm_interrupt(size_t pick, bool kill) {
  pthread_mutex_lock(&vm.threads_lock);
  size_t place = 0;
  ONC_EACH(link, &vm.threads) {
    if (place++ != pick % vm.alive) continue;
    vm_thread *target = ONC_OWNER(link, vm_thread, link);
    if (kill) target->killed = true;
    target->interrupted = true;
    if (target->unblockable) onc_waiter_interrupt(&target->thread->waiter);
  }
  pthread_mutex_unlock(&vm.threads_lock);
}

bool vm_killed(const vm_thread *self) { return self->killed; }

void vm_compute(vm_thread *self, onc_time duration) {
  for (; duration > 0 && !self->killed; duration -= STEP) {
    vm_compute_deafly(self, onc_sooner(duration, STEP));
    check_interrupts(self);
  }
}

void vm_compute_deafly(vm_thread *self, onc_time duration) {
  if (!self->killed) rest(duration);
}

void vm_sleep(vm_thread *self, onc_time duration) {
  if (self->killed) return;
  release(self);
  if (duration > 0) rest(duration);
  acquire(self);
}

void vm_lock(vm_thread *self) {
  if (pthread_mutex_trylock(&vm.app_lock) == 0) return;
  release(self);
  pthread_mutex_lock(&vm.app_lock);
  acquire(self);
}

void vm_unlock(vm_thread *self) {
  (void)self;
  pthread_mutex_unlock(&vm.app_lock);
}

void vm_mark_io_bound(vm_thread *self) {
  onc_waiter_mark_io_bound(&self->thread->waiter);
  replenish();
}

void vm_query(vm_thread *self, onc_time duration) {
  onc_waiter *waiter = &self->thread->waiter;
  if (!onc_waiter_borrow(waiter)) {
    release(self);
    onc_waiter_await_place(waiter);
    acquire(self);
    if (!onc_waiter_end_wait(waiter)) return;
  }
  vm_sleep(self, duration);
  onc_waiter_give_back(waiter);
}
