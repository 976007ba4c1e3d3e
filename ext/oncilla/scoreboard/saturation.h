/* Turns readings of the time that a worker has been saturated into its counter and its gauge. */
#ifndef ONC_SCOREBOARD_SATURATION_H
#define ONC_SCOREBOARD_SATURATION_H

#include "scoreboard/shared_state.h"

/* The gauge covers the last so many samples. */
#define ONC_SATURATION_WINDOW 20

typedef struct {
  onc_time at, saturated;
} onc_saturation_sample;

/* All zeroes before the first sample. */
typedef struct {
  onc_saturation_sample window[ONC_SATURATION_WINDOW];
  size_t samples;
} onc_saturation;

void onc_saturation_add(onc_saturation *saturation, onc_slot *slot, onc_saturation_sample sample);

#endif
