#include "log/route_stats.h"

/* In requests. */
#define HALF_LIFE 1024

void onc_route_stats_init(onc_route_stats *stats) { pthread_mutex_init(&stats->lock, NULL); }

void onc_route_stats_destroy(onc_route_stats *stats) { pthread_mutex_destroy(&stats->lock); }

static onc_route_row *row_for(onc_route_stats *stats, onc_slice name) {
  onc_route_row *least = stats->rows;
  for (onc_route_row *row = stats->rows; row < stats->rows + ONC_LISTED_ROUTES; row++) {
    if (onc_slice_equals((onc_slice){row->name, row->name_len}, name)) return row;
    if (row->requests < least->requests) least = row;
  }
  *least = (onc_route_row){.name_len = name.len};
  memcpy(least->name, name.bytes, name.len);
  return least;
}

static void halve(onc_route_stats *stats) {
  for (onc_route_row *row = stats->rows; row < stats->rows + ONC_LISTED_ROUTES; row++) {
    row->requests /= 2;
    row->expected /= 2;
    row->held_back /= 2;
  }
}

void onc_route_stats_add(onc_route_stats *stats, onc_slice name, onc_time expected, onc_time held_back) {
  if (name.len == 0) return;
  pthread_mutex_lock(&stats->lock);
  onc_route_row *row = row_for(stats, onc_slice_take(&name, sizeof stats->rows->name));
  row->requests++;
  row->expected += (double)expected / (double)ONC_SECOND;
  row->held_back += (double)held_back / (double)ONC_SECOND;
  if (++stats->added % HALF_LIFE == 0) halve(stats);
  pthread_mutex_unlock(&stats->lock);
}

void onc_route_stats_read(onc_route_stats *stats, onc_route_row rows[ONC_LISTED_ROUTES]) {
  pthread_mutex_lock(&stats->lock);
  memcpy(rows, stats->rows, sizeof stats->rows);
  pthread_mutex_unlock(&stats->lock);
}
