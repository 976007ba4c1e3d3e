/* What the scheduler has lately done with this process's busiest routes, for `oncilla top`. Any thread. */
#ifndef ONC_LOG_ROUTE_STATS_H
#define ONC_LOG_ROUTE_STATS_H

#include <pthread.h>

#include "base/clock.h"
#include "base/slice.h"

#define ONC_LISTED_ROUTES 64

typedef struct {
  char name[80];
  size_t name_len;
  double requests;            /* These three halve now and then. */
  double expected, held_back; /* Sums, in seconds. */
} onc_route_row;

typedef struct {
  pthread_mutex_t lock;
  onc_route_row rows[ONC_LISTED_ROUTES];
  unsigned added;
} onc_route_stats;

/* For memory that is all zeroes. */
void onc_route_stats_init(onc_route_stats *stats);
void onc_route_stats_destroy(onc_route_stats *stats);
/* A new route takes the row with the fewest requests. */
void onc_route_stats_add(onc_route_stats *stats, onc_slice name, onc_time expected, onc_time held_back);
/* Rows with no requests are unused. */
void onc_route_stats_read(onc_route_stats *stats, onc_route_row rows[ONC_LISTED_ROUTES]);

#endif
