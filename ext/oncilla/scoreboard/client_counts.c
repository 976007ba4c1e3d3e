#include "scoreboard/client_counts.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "http/forwarding.h"

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

#define VALID (1U << 31)

bool onc_client_counts_create(onc_shared_state *shared) {
  void *memory = mmap(NULL, ONC_SLOTS * sizeof *shared->clients, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  shared->clients = memory == MAP_FAILED ? NULL : memory; // NOLINT(performance-no-int-to-ptr)
  return shared->clients != NULL;
}

static struct onc_client_counts *counts_of(const onc_shared_state *shared, const onc_slot *slot) {
  return &shared->clients[slot - shared->scores->slots];
}

static _Atomic uint32_t *counter(const onc_shared_state *shared, const onc_slot *slot,
                                 onc_client_ticket ticket, int row) {
  return &counts_of(shared, slot)->rows[row][(ticket >> 16 * row) % ONC_CLIENT_COUNTERS];
}

void onc_client_counts_clear(const onc_shared_state *shared, const onc_slot *own) {
  for (int row = 0; row < 2; row++)
    for (size_t i = 0; i < ONC_CLIENT_COUNTERS; i++) counts_of(shared, own)->rows[row][i] = 0;
}

onc_client_ticket onc_client_counts_add(const onc_shared_state *shared, const onc_slot *own,
                                        onc_slice address) {
  struct in6_addr binary;
  if (!onc_parse_any_address(address, &binary)) return 0;
  onc_slice client = {(const char *)binary.s6_addr, IN6_IS_ADDR_V4MAPPED(&binary) ? 16 : 8};
  onc_client_ticket ticket = (uint32_t)onc_hash((uint64_t)shared->scores->created, client) | VALID;
  for (int row = 0; row < 2; row++) ++*counter(shared, own, ticket, row);
  return ticket;
}

uint32_t onc_client_counts_read(const onc_shared_state *shared, onc_client_ticket ticket) {
  uint32_t sums[2] = {0};
  ONC_EACH_SLOT(slot, shared->scores) {
    for (int row = 0; row < 2 && slot->state >= ONC_SLOT_SERVING; row++)
      sums[row] += *counter(shared, slot, ticket, row);
  }
  return sums[0] < sums[1] ? sums[0] : sums[1];
}

void onc_client_counts_remove(const onc_shared_state *shared, const onc_slot *own,
                              onc_client_ticket *ticket) {
  for (int row = 0; row < 2 && *ticket != 0 && shared->clients; row++) --*counter(shared, own, *ticket, row);
  *ticket = 0;
}
