#include "engine/worker.h"

#include <stdlib.h>

#include "handlers/redirect.h"
#include "http2/h2_session.h"
#include "http2/h2_share.h"
#include "io/resident.h"

#define SAMPLE_INTERVAL (500 * ONC_MILLISECOND)

onc_worker *onc_worker_create(onc_listeners *listeners) {
  onc_worker *worker = calloc(1, sizeof *worker);
  if (!worker) return NULL;
  onc_context *context = listeners->reactor->context;
  worker->dispatcher = onc_dispatcher_create(context);
  if (context->cache) worker->cache = onc_response_cache_create(context);
  if (!worker->dispatcher || (context->cache && !worker->cache) ||
      !onc_hand_off_init(&worker->hand_off, listeners, worker->dispatcher)) {
    onc_worker_destroy(worker);
    return NULL;
  }
  onc_app_handler_init(&worker->app, worker->dispatcher);
  onc_diversion_init(&worker->diversion, &worker->hand_off);
  onc_redirect_handler_init(&worker->redirect);
  onc_h2_share_handler_init(&worker->h2_share);
  if (context->settings.https_redirect)
    onc_list_append(&listeners->reactor->handlers, &worker->redirect.link);
  if (worker->cache) onc_list_append(&listeners->reactor->handlers, &worker->cache->handler.link);
  if (context->settings.http2) {
    listeners->reactor->on_preface = onc_h2_take_over;
    onc_list_append(&listeners->reactor->handlers, &worker->h2_share.link);
  }
  onc_list_append(&listeners->reactor->handlers, &worker->diversion.handler.link);
  onc_list_append(&listeners->reactor->handlers, &worker->app.handler.link);
  return worker;
}

void onc_worker_destroy(onc_worker *worker) {
  if (worker && worker->dispatcher) onc_dispatcher_release(worker->dispatcher);
  if (worker) onc_response_cache_destroy(worker->cache);
  free(worker);
}

/* A size over memory_limit is published only if trimming has not helped. */
static void sample_memory(onc_worker *worker, onc_time now) {
  const onc_context *context = worker->dispatcher->context;
  onc_slot *slot = context->slot;
  uint64_t memory = onc_resident_size(), limit = context->settings.memory_limit;
  onc_trimming_sample sample = {.now = now,
                                .requests = onc_histogram_count(&slot->totals.duration),
                                .threads = slot->gauges.threads,
                                .free = slot->capacity == ONC_CAPACITY_GVL,
                                .passed_limit = memory > limit && slot->gauges.memory <= limit};
  if (onc_trimming_due(&worker->trimming, sample, context->settings.trim_memory_after)) {
    onc_resident_trim();
    memory = onc_resident_size();
  }
  if (memory > 0) atomic_store(&slot->gauges.memory, memory);
}

/* Looks at what no event announces. */
static void sample(onc_worker *worker, onc_time now) {
  onc_slot *slot = worker->dispatcher->context->slot;
  onc_saturation_add(&worker->saturation, slot,
                     (onc_saturation_sample){now, onc_dispatcher_saturated_time(worker->dispatcher, now)});
  sample_memory(worker, now);
  slot->gauges.certificate_expiry = onc_listeners_certificate_expiry(worker->hand_off.listeners);
  onc_dispatcher_expire_wakeups(worker->dispatcher);
  onc_timeouts_reclaim_thread(&worker->app.timeouts, now);
  onc_timeouts_report_streams(&worker->app.timeouts, now);
  onc_timeouts_check_stuck(&worker->app.timeouts, now);
}

onc_time onc_worker_advance(onc_worker *worker, onc_time now) {
  onc_time due = onc_hand_off_advance(&worker->hand_off);
  if (worker->cache) due = onc_sooner(due, onc_response_cache_advance(worker->cache, now));
  onc_diversion_advance(&worker->diversion);
  due = onc_sooner(due, onc_app_handler_advance(&worker->app, now));
  if (now >= worker->next_sample) {
    worker->next_sample = now + SAMPLE_INTERVAL;
    sample(worker, now);
  }
  return onc_sooner(due, worker->next_sample);
}

void onc_worker_count(onc_worker *worker, onc_time since, onc_drain_counts *counts) {
  onc_dispatcher_count(worker->dispatcher, since, counts);
  counts->idle += onc_hand_off_pending(&worker->hand_off);
}
