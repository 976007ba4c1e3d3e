/* Where one request's time goes. Ruby's events do not pair, so any state may follow any other. */
#ifndef ONC_SCHEDULE_GVL_TIMES_H
#define ONC_SCHEDULE_GVL_TIMES_H

#include "base/clock.h"

/* Holding the GVL, wanting it, or neither. */
typedef enum { ONC_GVL_RUNNING, ONC_GVL_STALLED, ONC_GVL_IDLE, ONC_GVL_STATES } onc_gvl_state;

typedef struct {
  onc_gvl_state state;
  onc_time since;
  onc_time spent[ONC_GVL_STATES]; /* Before `since`. */
} onc_gvl_times;

/* All that is measured of one request. */
typedef struct {
  onc_time queue, gvl[ONC_GVL_STATES], cpu, gc;
} onc_timing;

/* Threads read the clock before they queue for the lock, so `now` can lie slightly before `since`. */
static inline onc_time onc_gvl_times_spent(const onc_gvl_times *times, onc_gvl_state state, onc_time now) {
  return times->spent[state] + (times->state == state ? onc_later(now - times->since, 0) : 0);
}

static inline void onc_gvl_times_enter(onc_gvl_times *times, onc_gvl_state state, onc_time now) {
  times->spent[times->state] = onc_gvl_times_spent(times, times->state, now);
  times->state = state;
  times->since = onc_later(times->since, now);
}

#endif
