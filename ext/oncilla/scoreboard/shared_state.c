#include "scoreboard/shared_state.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/descriptor.h"
#include "io/fd_passing.h"
#include "io/shared_memory.h"

/* A reservation lapses, because its sender may die or another worker may take the request. */
#define RESERVATION (5 * ONC_MILLISECOND)
/* Connections come and go, so a smaller difference is noise. */
#define NOTABLY_FEWER 4

static const onc_shared_state unopened = {.fds = {-1, -1, -1}};

static bool map(onc_shared_state *shared) {
  shared->scores = onc_shared_memory_map(shared->fds[ONC_SHARED_MEMORY], sizeof(onc_scoreboard));
  if (!shared->scores && errno == EINVAL) errno = EPROTO;
  return shared->scores != NULL;
}

bool onc_shared_state_create(onc_shared_state *shared) {
  *shared = unopened;
  shared->fds[ONC_SHARED_MEMORY] = onc_shared_memory_create(sizeof(onc_scoreboard));
  if (shared->fds[ONC_SHARED_MEMORY] < 0 || !map(shared)) return false;
  shared->scores->version = ONC_SHARED_VERSION;
  shared->scores->created = onc_now();
  return onc_fd_passing_open(&shared->fds[ONC_SHARED_RECEIVER]);
}

bool onc_shared_state_attach(onc_shared_state *shared, const int fds[ONC_SHARED_DESCRIPTORS]) {
  *shared = unopened;
  for (int i = 0; i < ONC_SHARED_DESCRIPTORS; i++) {
    shared->fds[i] = onc_duplicate(fds[i]);
    if (shared->fds[i] < 0) return false;
  }
  if (!map(shared)) return false;
  errno = EPROTO;
  return shared->scores->version == ONC_SHARED_VERSION;
}

void onc_shared_state_close_descriptors(onc_shared_state *shared) {
  for (int i = 0; i < ONC_SHARED_DESCRIPTORS; i++) onc_close(&shared->fds[i]);
}

void onc_shared_state_destroy(onc_shared_state *shared) {
  onc_shared_state_close_descriptors(shared);
  if (shared->scores) munmap(shared->scores, sizeof(onc_scoreboard));
  shared->scores = NULL;
}

void onc_totals_add(onc_totals *sum, onc_totals *more) {
  for (size_t at = 0; at < sizeof *sum; at += sizeof(onc_counter))
    onc_count((onc_counter *)(void *)((char *)sum + at), *(onc_counter *)(void *)((char *)more + at));
}

int onc_scoreboard_claim(onc_scoreboard *scores) {
  for (uint32_t index = 0; index < ONC_SLOTS; index++) {
    if (atomic_load(&scores->slots[index].state) != ONC_SLOT_FREE) continue;
    if (index >= atomic_load(&scores->slots_used)) atomic_store(&scores->slots_used, index + 1);
    atomic_store(&scores->slots[index].state, ONC_SLOT_BOOTING);
    return (int)index;
  }
  return -1;
}

/* `sees_gvl` stays, since it describes the totals. */
void onc_scoreboard_free(onc_scoreboard *scores, int index) {
  onc_slot *slot = &scores->slots[index];
  atomic_store(&slot->pid, 0);
  atomic_store(&slot->checked_in, 0);
  atomic_store(&slot->listeners_end, false);
  atomic_store(&slot->capacity, ONC_CAPACITY_NONE);
  atomic_store(&slot->connections, 0);
  atomic_store(&slot->streams, 0);
  atomic_store(&slot->websockets, 0);
  atomic_store(&slot->hijacked_streams, 0);
  atomic_store(&slot->reserved_until, 0);
  atomic_store(&slot->gauges.queued, 0);
  atomic_store(&slot->gauges.queued_peak, 0);
  atomic_store(&slot->gauges.threads, 0);
  atomic_store(&slot->gauges.busy, 0);
  atomic_store(&slot->gauges.exempt, 0);
  atomic_store(&slot->gauges.ceiling, 0);
  atomic_store(&slot->gauges.overdue, 0);
  atomic_store(&slot->gauges.saturation, 0);
  atomic_store(&slot->gauges.memory, 0);
  atomic_store(&slot->gauges.stuck, false);
  atomic_store(&slot->private_memory, 0);
  atomic_store(&slot->state, ONC_SLOT_FREE);
}

_Atomic uint32_t *onc_scoreboard_url_version(onc_scoreboard *scores, onc_slice path, onc_slice query) {
  return &scores->url_versions[onc_hash(onc_hash((uint64_t)scores->created, path), query) % ONC_URL_VERSIONS];
}

bool onc_scoreboard_serves(onc_scoreboard *scores) {
  ONC_EACH_SLOT(slot, scores) {
    if (atomic_load(&slot->state) == ONC_SLOT_SERVING) return true;
  }
  return false;
}

static bool is_peer(const onc_slot *slot, const onc_slot *own) {
  return slot != own && atomic_load(&slot->state) == ONC_SLOT_SERVING;
}

bool onc_scoreboard_reserve_capacity(onc_scoreboard *scores, const onc_slot *own, onc_capacity least,
                                     onc_time now) {
  ONC_EACH_SLOT(slot, scores) {
    if (!is_peer(slot, own) || atomic_load(&slot->capacity) < least) continue;
    onc_time until = atomic_load(&slot->reserved_until);
    if (until <= now && atomic_compare_exchange_strong(&slot->reserved_until, &until, now + RESERVATION))
      return true;
  }
  return false;
}

/* A long poll has a thread, and no response yet. */
static uint32_t stream_load(const onc_slot *slot) {
  uint32_t streams = slot->streams, exempt = slot->gauges.exempt;
  return streams > exempt ? streams : exempt;
}

static bool notably_fewer_streams(const onc_slot *slot, const onc_slot *than) {
  uint32_t more = stream_load(than);
  return stream_load(slot) + NOTABLY_FEWER + more / 8 < more;
}

bool onc_scoreboard_has_fewer_streams(onc_scoreboard *scores, const onc_slot *own) {
  if (stream_load(own) <= NOTABLY_FEWER) return false;
  ONC_EACH_SLOT(slot, scores) {
    if (is_peer(slot, own) && slot->capacity == ONC_CAPACITY_GVL && notably_fewer_streams(slot, own))
      return true;
  }
  return false;
}

bool onc_scoreboard_has_most_capacity(onc_scoreboard *scores, const onc_slot *own) {
  if (onc_scoreboard_has_fewer_streams(scores, own)) return false;
  onc_capacity capacity = atomic_load(&own->capacity);
  if (capacity != ONC_CAPACITY_THREAD) return capacity == ONC_CAPACITY_GVL;
  ONC_EACH_SLOT(slot, scores)
  if (is_peer(slot, own) && atomic_load(&slot->capacity) == ONC_CAPACITY_GVL) return false;
  return true;
}

bool onc_scoreboard_has_better(onc_scoreboard *scores, const onc_slot *own, bool connections_stay) {
  uint32_t margin = connections_stay ? 0 : NOTABLY_FEWER;
  onc_capacity ours = atomic_load(&own->capacity);
  uint32_t connections = atomic_load(&own->connections);
  ONC_EACH_SLOT(slot, scores) {
    if (!is_peer(slot, own)) continue;
    onc_capacity theirs = atomic_load(&slot->capacity);
    if (notably_fewer_streams(own, slot) && ours != ONC_CAPACITY_NONE) continue;
    if (theirs != ours ? theirs > ours : atomic_load(&slot->connections) + margin < connections) return true;
  }
  return onc_scoreboard_has_fewer_streams(scores, own);
}
