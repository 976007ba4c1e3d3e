/* What the processes of one server share: the scoreboard and the hand-off socket.
 *
 * Any process can be killed at any instruction. So the scoreboard has no lock, each field is one atomic word,
 * and no field's meaning depends on another having been written. */
#ifndef ONC_SCOREBOARD_SHARED_STATE_H
#define ONC_SCOREBOARD_SHARED_STATE_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/histogram.h"
#include "schedule/costs.h"
#include "schedule/gvl_times.h"
#include "scoreboard/restarts.h"

/* Covers the scoreboard and the hand-off message. Both cross exec into other releases: raise it with any
 * change but a new field in what was padding, which the others leave at zero. */
#define ONC_SHARED_VERSION 3
/* Workers of several generations can be alive at once. Slots that are never used cost no memory. */
#define ONC_SLOTS 3584

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

typedef enum { ONC_SLOT_FREE, ONC_SLOT_BOOTING, ONC_SLOT_SERVING, ONC_SLOT_LEAVING } onc_slot_state;

/* What a worker could give one more request at once: nothing, a thread, or that and a free GVL. */
typedef enum { ONC_CAPACITY_NONE, ONC_CAPACITY_THREAD, ONC_CAPACITY_GVL } onc_capacity;

/* Why the master replaced a worker. */
#define ONC_REPLACEMENT_CAUSES(X) X(timeout) X(memory) X(crash) X(unresponsive)
/* Why the server answered 503 in place of the app. */
#define ONC_SHEDDING_CAUSES(X) X(queue_limit) X(queue_timeout) X(no_room) X(stuck)

#define ONC_ENUMERATE(cause) ONC_FOR_##cause,
typedef enum { ONC_REPLACEMENT_CAUSES(ONC_ENUMERATE) ONC_REPLACEMENTS } onc_replacement;
typedef enum { ONC_SHEDDING_CAUSES(ONC_ENUMERATE) ONC_SHEDDINGS } onc_shedding;
#undef ONC_ENUMERATE

#define ONC_STATUS_CLASSES 5
#define ONC_URL_VERSIONS 8192

/* Nothing but counters. They outlive their worker: the slot's next one adds to them. */
typedef struct {
  onc_counter responses[ONC_STATUS_CLASSES]; /* From 1xx. The last also has any higher status. */
  onc_counter shed[ONC_SHEDDINGS], timed_out, abandoned, handed_off, dropped_log_lines;
  onc_counter gvl_microseconds[ONC_GVL_STATES], saturated_microseconds;
  onc_histogram queue_wait, duration, stall;
  onc_counter dropped;
  onc_counter gc_microseconds, collections[2]; /* Minor and major. */
} onc_totals;

/* How a worker is now. */
typedef struct {
  _Atomic uint32_t queued, threads, busy;
  _Atomic uint32_t exempt; /* Of the busy, those beyond the ceiling. */
  _Atomic uint32_t ceiling;
  _Atomic uint32_t queued_peak; /* Since a reader last reset it. */
  _Atomic uint32_t overdue;     /* Requests that still run after their timeout and its grace. */
  _Atomic uint32_t saturation;  /* In thousandths. */
  _Atomic uint64_t memory;
  atomic_bool stuck, sees_gvl;
  _Atomic uint32_t certificate_expiry; /* The soonest, in seconds since 1970, or zero. */
} onc_gauges;

/* One worker. The master claims it before the fork, and frees it after the worker is reaped. */
typedef struct {
  alignas(64) _Atomic onc_slot_state state;
  _Atomic uint32_t pid;        /* Zero until the worker has begun to boot. */
  _Atomic onc_time checked_in; /* Zero until the first time. */
  atomic_bool listeners_end;   /* From the master: nobody will take over this worker's own listeners. */

  _Atomic onc_capacity capacity;
  _Atomic uint32_t connections;
  _Atomic onc_time reserved_until; /* From other workers: a request is on its way to fill the capacity. */
  _Atomic uint32_t streams;        /* Among `connections`. */
  _Atomic uint32_t websockets, hijacked_streams; /* Not among them. */

  alignas(64) _Atomic uint32_t index; /* The worker's, which its successor shares for a while. */
  onc_gauges gauges;
  onc_totals totals;
  _Atomic uint64_t private_memory; /* From the master, or zero. */
} onc_slot;

typedef struct {
  uint64_t version;
  onc_time created;
  _Atomic uint32_t slots_used; /* No slot beyond these has ever been claimed. */
  atomic_bool stopping;        /* The whole server is, so there is nobody to pass a connection to. */
  _Atomic uint32_t accepted;   /* Connections, by all workers. Wraps. */
  atomic_bool unready;         /* It has been told to stop, though it may serve on for now. */
  onc_counter replacements[ONC_REPLACEMENTS];
  onc_slot prober; /* For the engine that answers probes, which is no worker. */
  onc_slot slots[ONC_SLOTS];
  onc_costs costs;
  union {
    struct {
      onc_restarts restarts;
      onc_counter cache_lookups[2]; /* Hits and misses. */
      onc_counter greedy_clients;
      _Atomic uint32_t
          url_versions[ONC_URL_VERSIONS]; /* By hash. Raising one outdates what is cached for it. */
    };
    char room_to_grow[96 * 1024];
  };
} onc_scoreboard;

_Static_assert(offsetof(onc_scoreboard, prober) == 64 && sizeof(onc_slot) == 704 &&
                   offsetof(onc_slot, gauges) == 72 && offsetof(onc_slot, totals) == 120 &&
                   offsetof(onc_totals, dropped) == 544 && sizeof(onc_scoreboard) == 2884352,
               "other releases read this: see ONC_SHARED_VERSION");

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define ONC_EACH_SLOT(slot, scores)                                                               \
  for (onc_slot *slot = (scores)->slots, *slot##_end = slot + atomic_load(&(scores)->slots_used); \
       slot < slot##_end; slot++)
// NOLINTEND(bugprone-macro-parentheses)

/* Whether requests waited in that worker's queue a moment ago. */
static inline bool onc_slot_backlogged(onc_slot *slot) {
  return atomic_load_explicit(&slot->gauges.queued, memory_order_relaxed) > 0;
}

static inline uint32_t onc_slot_streams(onc_slot *slot) { return slot->streams + slot->hijacked_streams; }

static inline uint32_t onc_slot_connections(onc_slot *slot) {
  return slot->connections + slot->websockets + slot->hijacked_streams;
}

/* Busy threads that count against the ceiling. */
static inline uint32_t onc_slot_occupied(onc_slot *slot) {
  uint32_t exempt = slot->gauges.exempt, busy = slot->gauges.busy;
  return busy > exempt ? busy - exempt : 0;
}

void onc_totals_add(onc_totals *sum, onc_totals *more);

enum { ONC_SHARED_MEMORY, ONC_SHARED_RECEIVER, ONC_SHARED_SENDER, ONC_SHARED_DESCRIPTORS };

/* One process's view. */
typedef struct {
  onc_scoreboard *scores;
  int fds[ONC_SHARED_DESCRIPTORS];
  struct onc_client_counts *clients; /* Or NULL. Forks inherit it, and it is never freed. */
} onc_shared_state;

/* These return false, with errno set, on failure. The state can be destroyed either way. */
bool onc_shared_state_create(onc_shared_state *shared);
/* Uses duplicates of another view's descriptors. EPROTO means that the scoreboard has another version. */
bool onc_shared_state_attach(onc_shared_state *shared, const int fds[ONC_SHARED_DESCRIPTORS]);
void onc_shared_state_close_descriptors(onc_shared_state *shared);
void onc_shared_state_destroy(onc_shared_state *shared);

/* The master only. Returns a slot's index, or -1 if none is free. */
int onc_scoreboard_claim(onc_scoreboard *scores);
void onc_scoreboard_free(onc_scoreboard *scores, int index);

_Atomic uint32_t *onc_scoreboard_url_version(onc_scoreboard *scores, onc_slice path, onc_slice query);
/* Whether any worker does. */
bool onc_scoreboard_serves(onc_scoreboard *scores);
/* Finds another worker with this capacity or a better one, and keeps other senders from counting on it for a
 * moment. */
bool onc_scoreboard_reserve_capacity(onc_scoreboard *scores, const onc_slot *own, onc_capacity least,
                                     onc_time now);
/* Whether this worker has a capacity, and no other has a better one. */
bool onc_scoreboard_has_most_capacity(onc_scoreboard *scores, const onc_slot *own);
/* Whether a worker whose GVL is free has notably fewer streams than this one. */
bool onc_scoreboard_has_fewer_streams(onc_scoreboard *scores, const onc_slot *own);
/* Whether a new connection would be better off with another worker. */
/* Where connections cannot move later, a single one more counts. */
bool onc_scoreboard_has_better(onc_scoreboard *scores, const onc_slot *own, bool connections_stay);

#endif
