/* What a hand-off message says of its connection, ahead of the bytes. Part of ONC_BOARD_VERSION. */
#ifndef ONC_ENGINE_HAND_OFF_LABEL_H
#define ONC_ENGINE_HAND_OFF_LABEL_H

#include "engine/hand_off.h"

typedef struct {
  onc_journey journey; /* Of the request that the bytes start with. */
  onc_time retires;
  onc_peer peer;
  uint32_t requests;
  bool secure; /* Its client has yet to begin the handshake. */
} onc_label;

_Static_assert(sizeof(onc_label) == 80 && offsetof(onc_label, peer) == 24 && sizeof(onc_peer) == 48,
               "other releases read this: see ONC_BOARD_VERSION");

/* Takes the label from the front of `message`. False for one that no worker would have written. */
bool onc_label_read(onc_label *label, onc_slice *message);

#endif
