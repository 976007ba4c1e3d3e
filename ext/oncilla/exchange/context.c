#include "exchange/context.h"

#include <errno.h>
#include <stdlib.h>

#include "io/descriptor.h"

/* Changes only while the process has a single thread. */
static unsigned forks;

void onc_contexts_note_fork(void) { forks++; }

bool onc_context_inherited_by_fork(const onc_context *context) { return context->forks != forks; }

static onc_spool spool_for(const onc_settings *settings) {
  return (onc_spool){.dir = settings->spool_dir,
                     .threshold = settings->spool_threshold,
                     .memory.limit = settings->spool_memory_limit,
                     .disk.limit = settings->spool_disk_limit};
}

static bool prepare_worker(onc_context *context, const onc_shared_state *shared) {
  const onc_settings *settings = &context->settings;
  context->shared.clients = shared->clients;
  if (shared->clients) onc_client_counts_clear(&context->shared, context->slot);
  if (settings->response_cache == 0) return true;
  context->cache = onc_cache_store_create((uint64_t)onc_now(), settings->response_cache,
                                          settings->response_cache_entries, settings->response_cache_files);
  return context->cache != NULL;
}

onc_context *onc_context_create(const onc_settings *settings, int notices, const onc_shared_state *shared,
                                int slot) {
  onc_context *context = calloc(1, sizeof *context);
  if (!context) return NULL;
  context->references = 1;
  context->forks = forks;
  context->settings = *settings;
  context->settings.spool_dir = strdup(settings->spool_dir);
  context->settings.health_paths = strdup(settings->health_paths);
  context->settings.long_poll_paths = strdup(settings->long_poll_paths);
  context->settings.secret_words = strdup(settings->secret_words);
  context->settings.http1_paths = strdup(settings->http1_paths);
  context->settings.policy.health_checks = settings->health_paths[0] != '\0';
  context->uploads = context->outputs = spool_for(&context->settings);
  context->notices =
      (onc_notices){.fd = onc_duplicate(notices), .client_errors_per_second = settings->refusal_log_limit};
  onc_response_queue_init(&context->responses);
  onc_route_stats_init(&context->routes);
  pthread_mutex_init(&context->io_lock, NULL);

  bool can_wake = onc_wakeup_init(&context->wakeup);
  if (onc_shared_state_attach(&context->shared, shared->fds) && can_wake && context->notices.fd >= 0 &&
      onc_configure(context->notices.fd) && context->settings.spool_dir && context->settings.health_paths &&
      context->settings.long_poll_paths && context->settings.secret_words && context->settings.http1_paths) {
    onc_scoreboard *scores = context->shared.scores;
    context->slot = slot == ONC_PROBES ? &scores->prober : &scores->slots[slot];
    if (slot == ONC_PROBES || prepare_worker(context, shared)) return context;
  }
  int error = errno;
  onc_context_release(context);
  errno = error;
  return NULL;
}

onc_context *onc_context_retain(onc_context *context) {
  atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
  return context;
}

void onc_context_close_descriptors(onc_context *context) {
  onc_close(&context->notices.fd);
  onc_shared_state_close_descriptors(&context->shared);
}

void onc_context_close(onc_context *context) {
  if (context->access_log) onc_log_writer_close(context->access_log);
  if (context->gvl_log) onc_log_writer_close(context->gvl_log);
  context->access_log = context->gvl_log = NULL;
  onc_context_close_descriptors(context);
  onc_wakeup_destroy(&context->wakeup);
  context->shared.clients = NULL; /* The slot may get another worker. */
  if (context->cache) onc_cache_store_clear(context->cache);
}

void onc_context_release(onc_context *context) {
  if (atomic_fetch_sub(&context->references, 1) > 1) return;
  onc_context_close(context);
  onc_shared_state_destroy(&context->shared);
  onc_response_queue_destroy(&context->responses);
  onc_route_stats_destroy(&context->routes);
  onc_cache_store_destroy(context->cache);
  pthread_mutex_destroy(&context->io_lock);
  free((void *)context->settings.spool_dir);
  free((void *)context->settings.health_paths);
  free((void *)context->settings.long_poll_paths);
  free((void *)context->settings.secret_words);
  free((void *)context->settings.http1_paths);
  free(context);
}

bool onc_context_log_to(onc_context *context, int fd) {
  if (context->access_log) return onc_log_writer_reopen(context->access_log, fd);
  context->access_log =
      onc_log_writer_open(fd, context->settings.log_buffer_limit, &context->slot->totals.dropped_log_lines);
  return context->access_log != NULL;
}

bool onc_context_log_gvl_to(onc_context *context, const char *folder) {
  const onc_settings *settings = &context->settings;
  if (context->gvl_log) return true;
  context->gvl_log = onc_log_writer_open_folder(
      onc_log_folder_create(folder, settings->gvl_log_limit, settings->workers > 0 ? settings->workers : 1),
      settings->log_buffer_limit, &context->slot->totals.dropped_log_lines);
  return context->gvl_log != NULL;
}

void onc_context_flush_logs(onc_context *context) {
  if (context->access_log) onc_log_writer_flush(context->access_log);
  if (context->gvl_log) onc_log_writer_flush(context->gvl_log);
}
