/* The scoreboard in Prometheus' text format. docs/monitoring.md explains each figure. */
#ifndef ONC_SCOREBOARD_METRICS_H
#define ONC_SCOREBOARD_METRICS_H

#include "base/buffer.h"
#include "scoreboard/shared_state.h"

void onc_metrics_write(onc_buffer *out, onc_scoreboard *scores);

#endif
