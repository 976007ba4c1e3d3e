/* What the connections of one I/O thread have in common. That thread's alone, except as noted. */
#ifndef ONC_CONNECTION_REACTOR_H
#define ONC_CONNECTION_REACTOR_H

#include "base/timer.h"
#include "connection/tls_transport.h"
#include "exchange/context.h"

/* What a deadline can be for. A connection has one at most, and its session may set alarms. */
typedef enum {
  ONC_WAIT_FIRST_BYTE,
  ONC_WAIT_NEXT_REQUEST,
  ONC_WAIT_LAST_REQUEST, /* On a connection that a retiring worker cannot pass on. */
  ONC_WAIT_HEAD,
  ONC_WAIT_BODY,
  ONC_WAIT_START, /* Of a request whose client has closed its side. */
  ONC_WAIT_SHARE, /* Of a request whose connection has its share of the threads. */
  ONC_WAIT_HEARTBEAT,
  ONC_WAIT_PROBE, /* Of a client that has closed its side of a silent stream. */
  ONC_WAIT_WRITE,
  ONC_WAIT_CLOSE,
  ONC_WAITS
} onc_wait;

/* Only ever advances. A retiring server passes its connections on, and a draining one ends them. */
typedef enum { ONC_SERVING, ONC_RETIRING, ONC_DRAINING, ONC_HALTING } onc_phase;

typedef struct onc_connection onc_connection;

typedef struct onc_alarm {
  onc_timer timer;
  onc_wait wait;
  void (*ring)(struct onc_alarm *alarm);
} onc_alarm;

typedef struct {
  onc_context *context; /* Borrowed. */
  onc_poller *poller;
  onc_time now; /* As of the start of this turn. */
  onc_phase phase;
  _Atomic onc_phase ordered_phase; /* By any thread. `phase` follows within a turn. */

  onc_link handlers;
  /* If set, gets each connection between two requests, and may close it. */
  void (*on_idle)(void *argument, onc_connection *connection);
  void *on_idle_argument;
  /* If set, takes over a connection whose bytes start with HTTP/2's preface. Returns as a session's
   * `receive`. */
  onc_slice (*on_preface)(onc_connection *connection, onc_slice bytes);
  onc_time overloaded_since; /* While another worker has room, as its HTTP/2 sessions see it. Or zero. */

  onc_link connections;
  onc_link closed_connections, ended_sessions; /* Kept to the end of the turn, whose events may name them. */
  onc_link pending_sessions;                   /* Each has asked to be flushed. */
  onc_timer_list waits[ONC_WAITS], alarms[ONC_WAITS];
  onc_budget head_memory;
  uint64_t requests;

  /* Each is valid for one call, so that an idle connection needs no buffer. */
  onc_buffer outgoing;
  onc_tls_buffers tls_buffers;
  char incoming[64 * 1024];
} onc_reactor;

/* For memory that is all zeroes. False, with errno set, on failure. It can be destroyed either way. */
bool onc_reactor_init(onc_reactor *reactor, onc_context *context);
/* Once it has no connections. May be repeated. */
void onc_reactor_destroy(onc_reactor *reactor);
/* Any thread. Does nothing if a later phase has been ordered. */
void onc_reactor_order(onc_reactor *reactor, onc_phase phase);
/* The soonest of its connections' deadlines. */
onc_time onc_reactor_deadline(const onc_reactor *reactor);

/* Whether so many bytes within this wait reach min_data_rate. */
static inline bool onc_reactor_is_progress(const onc_reactor *reactor, onc_wait wait, uint64_t bytes) {
  return bytes >=
         reactor->context->settings.min_data_rate * (uint64_t)(reactor->waits[wait].duration / ONC_SECOND);
}

static inline void onc_alarm_init(onc_alarm *alarm, void (*ring)(onc_alarm *)) {
  *alarm = (onc_alarm){.ring = ring};
  onc_link_init(&alarm->timer.link);
}

static inline bool onc_alarm_is_set(const onc_alarm *alarm) { return onc_linked(&alarm->timer.link); }

static inline void onc_alarm_set(onc_alarm *alarm, onc_reactor *reactor, onc_wait wait) {
  alarm->wait = wait;
  onc_timer_start(&alarm->timer, &reactor->alarms[wait], reactor->now);
}

#endif
