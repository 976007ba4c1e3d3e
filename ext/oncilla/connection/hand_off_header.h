/* What a hand-off message says of its connection, ahead of the bytes. Part of ONC_SHARED_VERSION. */
#ifndef ONC_CONNECTION_HAND_OFF_HEADER_H
#define ONC_CONNECTION_HAND_OFF_HEADER_H

#include "base/clock.h"
#include "io/socket.h"

/* What a request has been through. All zeroes for one that has not been queued anywhere. */
typedef struct {
  onc_time arrived;
  uint32_t hops;
  uint32_t body_wait; /* In microseconds. */
} onc_hand_off_history;

typedef struct {
  onc_hand_off_history history; /* Of the request that the bytes start with. */
  onc_time retires;
  onc_peer peer;
  uint32_t requests;
  bool secure; /* Its client has yet to begin the handshake. */
} onc_hand_off_header;

_Static_assert(sizeof(onc_hand_off_header) == 80 && offsetof(onc_hand_off_header, peer) == 24 &&
                   sizeof(onc_peer) == 48,
               "other releases read this: see ONC_SHARED_VERSION");

/* Takes the header from the front of `message`. False for one that no worker would have written. */
bool onc_hand_off_header_read(onc_hand_off_header *header, onc_slice *message);

#endif
