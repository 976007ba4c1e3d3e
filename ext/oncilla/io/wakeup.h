/* Lets any thread say by when a thread that sleeps in a poller must be awake.
 *
 * It costs a system call only if that thread would otherwise wake too late. */
#ifndef ONC_IO_WAKEUP_H
#define ONC_IO_WAKEUP_H

#include <stdatomic.h>

#include "io/poller.h"

typedef struct {
  onc_watch watch; /* For its poller. */
  int sender;
  _Atomic onc_time due;
  _Atomic onc_time asleep_until; /* Zero while awake. */
} onc_wakeup;

/* False, with errno set, on failure. The wakeup can be destroyed either way. */
bool onc_wakeup_init(onc_wakeup *wakeup);
void onc_wakeup_destroy(onc_wakeup *wakeup);

/* Any thread, after it has published what that thread should see. Zero means at once. Never blocks. */
void onc_wakeup_set(onc_wakeup *wakeup, onc_time due);

/* That thread, around its wait. Returns `deadline`, or an earlier one that was asked for. */
onc_time onc_wakeup_before_sleep(onc_wakeup *wakeup, onc_time deadline);
void onc_wakeup_after_sleep(onc_wakeup *wakeup);

#endif
