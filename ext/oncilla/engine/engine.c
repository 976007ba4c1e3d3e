#include "engine/engine.h"

#include <errno.h>
#include <stdlib.h>

#include "base/thread.h"
#include "handlers/probes.h"

static bool add_handlers(onc_engine *engine, bool probes) {
  onc_loop *loop = &engine->loop;
  if (!probes) {
    loop->worker = onc_worker_create(&loop->listeners);
    return loop->worker != NULL;
  }
  engine->context->settings.limits.body = 0;
  engine->context->settings.requires_proxy_header = false;
  onc_probes_handler_init(&engine->probes);
  onc_list_append(&loop->reactor.handlers, &engine->probes.link);
  return true;
}

onc_engine *onc_engine_create(const onc_settings *settings, int notices, const onc_shared_state *shared,
                              int slot) {
  onc_engine *engine = calloc(1, sizeof *engine);
  if (engine) engine->context = onc_context_create(settings, notices, shared, slot);
  if (!engine || !engine->context) {
    free(engine);
    return NULL;
  }
  onc_loop *loop = &engine->loop;
  onc_link_init(&engine->fork_guard.link);
  onc_listeners_init(&loop->listeners, &loop->reactor, slot != ONC_PROBES);
  if (onc_reactor_init(&loop->reactor, engine->context) && add_handlers(engine, slot == ONC_PROBES)) {
    onc_fork_guard_add(&engine->fork_guard, loop);
    return engine;
  }
  int error = errno;
  onc_engine_destroy(engine);
  errno = error;
  return NULL;
}

bool onc_engine_listen(onc_engine *engine, int fd, onc_listen_options options) {
  pthread_mutex_lock(&engine->context->io_lock);
  bool listening = onc_listeners_add(&engine->loop.listeners, fd, options);
  pthread_mutex_unlock(&engine->context->io_lock);
  return listening;
}

bool onc_engine_start(onc_engine *engine) {
  errno = onc_thread_start(&engine->thread, onc_loop_run, &engine->loop);
  engine->running = errno == 0;
  if (engine->running) atomic_store(&engine->context->slot->state, ONC_SLOT_SERVING);
  return engine->running;
}

onc_dispatcher *onc_engine_dispatcher(const onc_engine *engine) {
  return engine->loop.worker ? engine->loop.worker->dispatcher : NULL;
}

void onc_engine_retire(onc_engine *engine) { onc_reactor_order(&engine->loop.reactor, ONC_RETIRING); }

void onc_engine_drain(onc_engine *engine) { onc_reactor_order(&engine->loop.reactor, ONC_DRAINING); }

void onc_engine_close_streams(onc_engine *engine) {
  atomic_store(&engine->loop.drain.closes_streams, true);
  onc_wakeup_set(&engine->context->wakeup, 0);
}

void onc_engine_defer_streams(onc_engine *engine) {
  if (engine->loop.worker) engine->loop.worker->hand_off.defers_streams = true;
  onc_wakeup_set(&engine->context->wakeup, 0);
}

void onc_engine_cut_off_before(onc_engine *engine, onc_time arrival) {
  engine->loop.drain.cuts_before = arrival;
  onc_wakeup_set(&engine->context->wakeup, 0);
}

onc_drain_counts onc_engine_drain_counts(onc_engine *engine) {
  pthread_mutex_lock(&engine->context->io_lock);
  onc_drain_counts counts = onc_drain_count(&engine->loop.reactor);
  if (engine->loop.worker) onc_worker_count(engine->loop.worker, engine->loop.drain.cuts_before, &counts);
  pthread_mutex_unlock(&engine->context->io_lock);
  return counts;
}

void onc_engine_halt(onc_engine *engine) {
  onc_loop *loop = &engine->loop;
  onc_reactor_order(&loop->reactor, ONC_HALTING);
  if (engine->running) {
    pthread_join(engine->thread, NULL);
    onc_context_flush_logs(engine->context);
  }
  engine->running = false;
  if (loop->worker) onc_dispatcher_stop(loop->worker->dispatcher);
  /* A child that another thread forked meanwhile would close and free these again. */
  pthread_mutex_lock(&engine->context->io_lock);
  onc_listeners_close(&loop->listeners);
  onc_reactor_destroy(&loop->reactor);
  onc_context_close_descriptors(engine->context);
  pthread_mutex_unlock(&engine->context->io_lock);
}

onc_slice onc_engine_cut_off(const onc_engine *engine) {
  return onc_buffer_slice(&engine->loop.drain.cut_off);
}

void onc_engine_destroy(onc_engine *engine) {
  onc_engine_halt(engine);
  onc_fork_guard_remove(&engine->fork_guard);
  onc_worker_destroy(engine->loop.worker);
  onc_buffer_destroy(&engine->loop.drain.cut_off);
  onc_context_release(engine->context);
  free(engine);
}
