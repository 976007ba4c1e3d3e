#include "connection/reactor.h"

/* A response that goes on by itself within this time needs no probe. */
#define PROBE_DELAY (50 * ONC_MILLISECOND)

bool onc_reactor_init(onc_reactor *reactor, onc_context *context) {
  const onc_settings *settings = &context->settings;
  const onc_time durations[ONC_WAITS] = {
      [ONC_WAIT_FIRST_BYTE] = settings->first_data_timeout,
      [ONC_WAIT_NEXT_REQUEST] = settings->persistent_timeout,
      [ONC_WAIT_LAST_REQUEST] = settings->idle_shutdown_grace,
      [ONC_WAIT_HEAD] = settings->first_data_timeout,
      [ONC_WAIT_BODY] = settings->body_timeout,
      [ONC_WAIT_START] = settings->half_close_grace,
      [ONC_WAIT_SHARE] = settings->queue_timeout,
      [ONC_WAIT_HEARTBEAT] = settings->stream_heartbeat,
      [ONC_WAIT_PROBE] = PROBE_DELAY,
      [ONC_WAIT_WRITE] = settings->write_timeout,
      [ONC_WAIT_CLOSE] = settings->linger_timeout,
  };
  for (int wait = 0; wait < ONC_WAITS; wait++) {
    onc_timer_list_init(&reactor->waits[wait], durations[wait]);
    onc_timer_list_init(&reactor->alarms[wait], durations[wait]);
  }
  onc_link_init(&reactor->pending_sessions);
  onc_link_init(&reactor->handlers);
  onc_link_init(&reactor->connections);
  onc_link_init(&reactor->closed_connections);
  onc_link_init(&reactor->ended_sessions);
  reactor->context = context;
  reactor->head_memory.limit = settings->head_memory_limit;
  reactor->poller = settings->poller->create();
  return reactor->poller && onc_poller_set(reactor->poller, &context->wakeup.watch, ONC_READABLE);
}

void onc_reactor_destroy(onc_reactor *reactor) {
  if (reactor->poller) reactor->poller->backend->destroy(reactor->poller);
  reactor->poller = NULL;
  onc_buffer_destroy(&reactor->outgoing);
  onc_buffer_destroy(&reactor->tls_buffers.decrypted);
}

void onc_reactor_order(onc_reactor *reactor, onc_phase phase) {
  onc_phase before = atomic_load(&reactor->ordered_phase);
  while (phase > before && !atomic_compare_exchange_weak(&reactor->ordered_phase, &before, phase)) continue;
  onc_wakeup_set(&reactor->context->wakeup, 0);
}

onc_time onc_reactor_deadline(const onc_reactor *reactor) {
  onc_time deadline = onc_list_empty(&reactor->pending_sessions) ? ONC_NEVER : 0;
  for (int wait = 0; wait < ONC_WAITS; wait++)
    deadline = onc_sooner(deadline, onc_sooner(onc_timer_list_deadline(&reactor->waits[wait]),
                                               onc_timer_list_deadline(&reactor->alarms[wait])));
  return deadline;
}
