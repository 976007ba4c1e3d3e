/* The inside of an engine, for the files of this folder. */
#ifndef ONC_ENGINE_STATE_H
#define ONC_ENGINE_STATE_H

#include "base/timer.h"
#include "engine/dispatcher.h"
#include "engine/engine.h"
#include "engine/hand_off.h"
#include "engine/mailbox.h"
#include "engine/pulse.h"
#include "engine/warden.h"
#include "io/alarm.h"
#include "io/journal.h"

/* The deadline that a connection has, if any. */
typedef enum {
  ONC_WAIT_FIRST_BYTE,
  ONC_WAIT_NEXT_REQUEST,
  ONC_WAIT_LAST_REQUEST, /* On a connection that a retiring worker cannot pass on. */
  ONC_WAIT_HEAD,
  ONC_WAIT_BODY,
  ONC_WAIT_START, /* Of a request whose client has closed its side. */
  ONC_WAIT_WRITE,
  ONC_WAIT_CLOSE,
  ONC_WAITS
} onc_wait;

/* Only ever advances. */
typedef enum { ONC_SERVING, ONC_RETIRING, ONC_DRAINING, ONC_HALTING } onc_phase;

struct onc_engine {
  /* Constant once started. */
  onc_settings settings;
  pthread_t thread;
  bool running;
  bool forsaken;
  onc_link fork_link;
  onc_board board;
  onc_slot *slot;
  onc_journal *gvl_log; /* Or NULL. */
  bool probes;          /* It answers probes, and has no app. */

  /* Shared between threads, each in its own way. */
  _Atomic uint64_t references;
  _Atomic onc_phase ordered_phase;
  atomic_bool severs_streams;
  onc_spool uploads, outputs;
  onc_alarm alarm;
  onc_mailbox mailbox;
  onc_dispatcher dispatcher;
  onc_warden warden;
  onc_journal *_Atomic access_log; /* NULL, or constant. */

  /* The I/O thread's own. It holds `turn_lock` except while it sleeps, so a census or a fork can find all
   * this at rest. The lock comes before the dispatcher's and the mailbox's. */
  pthread_mutex_t turn_lock;
  onc_time now;
  onc_phase phase;
  onc_poller *poller;
  int notices;
  onc_link listeners;
  onc_time accept_again; /* ONC_NEVER unless accepting is paused. */
  onc_time next_pause_notice;
  bool deferring;            /* The pause is to let another worker accept. */
  uint32_t accepted_by_then; /* The scoreboard's count when it began. */
  onc_hand_off hand_off;
  onc_pulse pulse;
  uint64_t requests;
  onc_buffer cut_off; /* A line for each request that the end of a drain has cut off. */
  onc_time next_refusal_notice;
  uint64_t refusals_unnoticed;
  onc_link connections;
  uint64_t head_memory; /* What they count against head_memory_limit. */
  onc_link closed;      /* Freed at the end of the turn, since later events in the batch may name them. */
  onc_timer_list waits[ONC_WAITS];
  bool enqueued; /* In this turn. */
  char scratch[64 * 1024];
  char unencrypted[64 * 1024]; /* Whole TLS records, and as much as is worth holding for a slow client. */
  onc_buffer decrypted;
};

/* Any thread. Does nothing if a later phase has been ordered. */
void onc_engine_order(onc_engine *engine, onc_phase phase);
/* The first byte of a line on the notices pipe. A request's serial number, a space and the text follow. */
typedef enum {
  ONC_NOTICE_WARNING = 'W',
  ONC_NOTICE_TIMED_OUT = 'T',
  ONC_NOTICE_OVERDUE = 'O',
  ONC_NOTICE_STUCK = 'S',
  ONC_NOTICE_UNSTUCK = 'U'
} onc_notice_kind;

/* I/O thread only. */
__attribute__((format(printf, 4, 5))) void onc_engine_signal(onc_engine *engine, onc_notice_kind kind,
                                                             uint64_t serial, const char *format, ...);
#define onc_engine_notice(engine, ...) onc_engine_signal(engine, ONC_NOTICE_WARNING, 0, __VA_ARGS__)

#endif
