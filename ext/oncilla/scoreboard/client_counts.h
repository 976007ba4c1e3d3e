/* How many connections each client has, on all workers together.
 *
 * Each slot has counters of its own, so a worker that dies takes its counts along. A client has one counter
 * in each of two rows, and the smaller sum is its count. That is too high only if others share both. */
#ifndef ONC_SCOREBOARD_CLIENT_COUNTS_H
#define ONC_SCOREBOARD_CLIENT_COUNTS_H

#include "scoreboard/shared_state.h"

#define ONC_CLIENT_COUNTERS 16384

struct onc_client_counts {
  _Atomic uint32_t rows[2][ONC_CLIENT_COUNTERS];
};

/* Names a client's counters. Zero is no client. */
typedef uint32_t onc_client_ticket;

/* Before any worker forks. False, with errno set, on failure. */
bool onc_client_counts_create(onc_shared_state *shared);
/* Before the slot's worker serves. */
void onc_client_counts_clear(const onc_shared_state *shared, const onc_slot *own);

/* Any thread. Counts one more for an address, or an IPv6 /64. */
onc_client_ticket onc_client_counts_add(const onc_shared_state *shared, const onc_slot *own,
                                        onc_slice address);
uint32_t onc_client_counts_read(const onc_shared_state *shared, onc_client_ticket ticket);
/* Leaves zero in the ticket. */
void onc_client_counts_remove(const onc_shared_state *shared, const onc_slot *own, onc_client_ticket *ticket);

#endif
