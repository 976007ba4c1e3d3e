#include "engine/engine.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "engine/drain.h"
#include "engine/fork_guard.h"
#include "engine/listener.h"
#include "engine/loop.h"
#include "engine/state.h"
#include "io/descriptor.h"

static void init_spool(onc_spool *spool, const onc_settings *settings) {
  *spool = (onc_spool){.dir = settings->spool_dir,
                       .threshold = settings->spool_threshold,
                       .memory.limit = settings->spool_memory_limit,
                       .disk.limit = settings->spool_disk_limit};
}

static void init_waits(onc_engine *engine) {
  const onc_settings *settings = &engine->settings;
  const onc_time durations[ONC_WAITS] = {
      [ONC_WAIT_FIRST_BYTE] = settings->first_data_timeout,
      [ONC_WAIT_NEXT_REQUEST] = settings->persistent_timeout,
      [ONC_WAIT_LAST_REQUEST] = settings->idle_shutdown_grace,
      [ONC_WAIT_HEAD] = settings->first_data_timeout,
      [ONC_WAIT_BODY] = settings->body_timeout,
      [ONC_WAIT_START] = settings->half_close_grace,
      [ONC_WAIT_WRITE] = settings->write_timeout,
      [ONC_WAIT_CLOSE] = settings->linger_timeout,
  };
  for (int wait = 0; wait < ONC_WAITS; wait++) onc_timer_list_init(&engine->waits[wait], durations[wait]);
}

static bool open_descriptors(onc_engine *engine, int notices) {
  engine->notices = onc_duplicate(notices);
  if (engine->notices < 0 || !onc_configure(engine->notices)) return false;
  engine->poller = engine->settings.poller->create();
  return engine->poller && onc_poller_set(engine->poller, &engine->alarm.watch, ONC_READABLE) &&
         onc_hand_off_init(engine);
}

static onc_engine *allocate(const onc_board *board) {
  onc_engine *engine = calloc(1, sizeof *engine);
  if (!engine || onc_board_attach(&engine->board, board->fds)) return engine;
  int error = errno;
  onc_board_destroy(&engine->board);
  free(engine);
  errno = error;
  return NULL;
}

onc_engine *onc_engine_create(const onc_settings *settings, int notices, const onc_board *board, int slot) {
  onc_engine *engine = allocate(board);
  if (!engine) return NULL;
  engine->probes = slot == ONC_PROBES;
  engine->slot = engine->probes ? &engine->board.scores->prober : &engine->board.scores->slots[slot];
  engine->settings = *settings;
  engine->settings.spool_dir = strdup(settings->spool_dir);
  engine->settings.health_paths = strdup(settings->health_paths);
  engine->settings.policy.health_checks = settings->health_paths[0] != '\0';
  if (engine->probes) engine->settings.limits.body = 0;
  atomic_store(&engine->slot->vitals.ceiling, (uint32_t)settings->policy.max_threads);
  atomic_store(&engine->slot->vitals.sees_gvl, settings->sees_gvl);
  engine->references = 1;
  engine->notices = -1;
  engine->accept_again = ONC_NEVER;
  init_spool(&engine->uploads, &engine->settings);
  init_spool(&engine->outputs, &engine->settings);
  init_waits(engine);
  onc_mailbox_init(&engine->mailbox);
  onc_dispatcher_init(&engine->dispatcher, &engine->settings, engine->slot, &engine->alarm);
  pthread_mutex_init(&engine->turn_lock, NULL);
  onc_link_init(&engine->fork_link);
  onc_link_init(&engine->listeners);
  onc_link_init(&engine->connections);
  onc_link_init(&engine->closed);
  if (onc_alarm_init(&engine->alarm) && open_descriptors(engine, notices) && engine->settings.spool_dir &&
      engine->settings.health_paths) {
    onc_fork_guard_add(engine);
    return engine;
  }

  int error = errno;
  onc_engine_halt(engine);
  onc_engine_release(engine);
  errno = error;
  return NULL;
}

bool onc_engine_listen(onc_engine *engine, int fd, onc_listen_options options) {
  pthread_mutex_lock(&engine->turn_lock);
  bool listening = onc_listener_open(engine, fd, options);
  pthread_mutex_unlock(&engine->turn_lock);
  return listening;
}

bool onc_engine_start(onc_engine *engine) {
  errno = onc_thread_start(&engine->thread, onc_loop_run, engine);
  engine->running = errno == 0;
  if (engine->running) atomic_store(&engine->slot->state, ONC_SLOT_SERVING);
  return engine->running;
}

bool onc_engine_log_to(onc_engine *engine, int fd) {
  if (engine->access_log) return onc_journal_reopen(engine->access_log, fd);
  engine->access_log =
      onc_journal_open(fd, engine->settings.log_buffer_limit, &engine->slot->totals.dropped_log_lines);
  return engine->access_log != NULL;
}

bool onc_engine_log_gvl_to(onc_engine *engine, const char *folder) {
  const onc_settings *settings = &engine->settings;
  if (engine->gvl_log) return true;
  engine->gvl_log = onc_journal_open_folder(
      onc_log_folder_create(folder, settings->gvl_log_limit, settings->workers > 0 ? settings->workers : 1),
      settings->log_buffer_limit, &engine->slot->totals.dropped_log_lines);
  return engine->gvl_log != NULL;
}

void onc_engine_order(onc_engine *engine, onc_phase phase) {
  onc_phase before = atomic_load(&engine->ordered_phase);
  while (phase > before && !atomic_compare_exchange_weak(&engine->ordered_phase, &before, phase)) continue;
  onc_alarm_set(&engine->alarm, 0);
}

void onc_engine_retire(onc_engine *engine) { onc_engine_order(engine, ONC_RETIRING); }

void onc_engine_drain(onc_engine *engine) { onc_engine_order(engine, ONC_DRAINING); }

void onc_engine_close_streams(onc_engine *engine) {
  atomic_store(&engine->severs_streams, true);
  onc_alarm_set(&engine->alarm, 0);
}

onc_census onc_engine_census(onc_engine *engine) {
  pthread_mutex_lock(&engine->turn_lock);
  onc_census census = onc_drain_census(engine);
  pthread_mutex_unlock(&engine->turn_lock);
  return census;
}

void onc_engine_halt(onc_engine *engine) {
  onc_engine_order(engine, ONC_HALTING);
  if (engine->running) pthread_join(engine->thread, NULL);
  if (engine->running && engine->access_log) onc_journal_flush(engine->access_log);
  if (engine->running && engine->gvl_log) onc_journal_flush(engine->gvl_log);
  engine->running = false;
  onc_dispatcher_stop(&engine->dispatcher);
  /* A child that another thread forked meanwhile would close and free these again. */
  pthread_mutex_lock(&engine->turn_lock);
  onc_listeners_close(engine);
  if (engine->poller) engine->poller->backend->destroy(engine->poller);
  engine->poller = NULL;
  onc_close(&engine->notices);
  onc_board_close_descriptors(&engine->board);
  pthread_mutex_unlock(&engine->turn_lock);
}

onc_slice onc_engine_cut_off(const onc_engine *engine) { return onc_buffer_slice(&engine->cut_off); }

onc_engine *onc_engine_retain(onc_engine *engine) {
  atomic_fetch_add_explicit(&engine->references, 1, memory_order_relaxed);
  return engine;
}

void onc_engine_release(onc_engine *engine) {
  if (atomic_fetch_sub(&engine->references, 1) > 1) return;
  onc_fork_guard_remove(engine); /* Not at the halt: a request that outlasts it may still fork. */
  if (engine->access_log) onc_journal_close(engine->access_log);
  if (engine->gvl_log) onc_journal_close(engine->gvl_log);
  onc_buffer_destroy(&engine->decrypted);
  onc_buffer_destroy(&engine->cut_off);
  onc_alarm_destroy(&engine->alarm);
  onc_mailbox_destroy(&engine->mailbox);
  onc_dispatcher_destroy(&engine->dispatcher);
  pthread_mutex_destroy(&engine->turn_lock);
  onc_board_destroy(&engine->board);
  free((void *)engine->settings.spool_dir);
  free((void *)engine->settings.health_paths);
  free(engine);
}

const onc_settings *onc_engine_settings(const onc_engine *engine) { return &engine->settings; }

bool onc_engine_forsaken(const onc_engine *engine) { return engine->forsaken; }

void onc_engine_signal(onc_engine *engine, onc_notice_kind kind, uint64_t serial, const char *format, ...) {
  char line[512]; /* POSIX writes this much to a pipe whole or not at all. */
  size_t label = (size_t)snprintf(line, sizeof line, "%c%" PRIu64 " ", kind, serial);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + label, sizeof line - label, format, arguments);
  va_end(arguments);
  size_t len = strlen(line);
  line[len] = '\n';
  (void)!write(engine->notices, line, len + 1);
}
