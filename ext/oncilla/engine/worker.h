/* What an engine needs in order to serve an app: a queue, hand-offs, and a look at both now and then. I/O
 * thread only. */
#ifndef ONC_ENGINE_WORKER_H
#define ONC_ENGINE_WORKER_H

#include "engine/diversion.h"
#include "engine/trimming.h"
#include "handlers/app.h"
#include "handlers/response_cache.h"
#include "scoreboard/saturation.h"

typedef struct {
  onc_dispatcher *dispatcher;
  onc_response_cache *cache; /* Or NULL. */
  onc_handler redirect, h2_share;
  onc_app_handler app;
  onc_hand_off hand_off;
  onc_diversion diversion;
  onc_saturation saturation;
  onc_time next_sample;
  onc_trimming trimming;
} onc_worker;

/* Adds the app to the reactor's handlers. NULL, with errno set, on failure. */
onc_worker *onc_worker_create(onc_listeners *listeners);
void onc_worker_destroy(onc_worker *worker);
/* At the end of each turn. Returns when the next is due. */
onc_time onc_worker_advance(onc_worker *worker, onc_time now);
/* Adds what no connection accounts for. */
void onc_worker_count(onc_worker *worker, onc_time since, onc_drain_counts *counts);

#endif
