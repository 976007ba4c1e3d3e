/* Finds the requests that have waited or run for too long. What follows is for handlers/timeouts.h to say.
 * I/O thread only. */
#ifndef ONC_THREADS_DEADLINES_H
#define ONC_THREADS_DEADLINES_H

#include "threads/dispatcher.h"

/* Withdraws a request that has been queued for queue_timeout. With none, returns NULL and sets `next`. */
onc_exchange *onc_deadlines_take_expired(onc_dispatcher *dispatcher, onc_time now, onc_time *next);
/* A new reference to a running request whose deadline has come. With none, returns NULL and sets `next`. */
onc_exchange *onc_deadlines_find_late(onc_dispatcher *dispatcher, onc_time now, onc_time *next);
/* Gives a late request its next deadline. False if it has ended meanwhile. */
bool onc_deadlines_mark(onc_dispatcher *dispatcher, onc_exchange *exchange, onc_lateness lateness,
                        onc_time deadline);
/* Since when requests have waited with no progress, or ONC_NEVER. */
onc_time onc_deadlines_blocked_since(onc_dispatcher *dispatcher);
/* While requests wait for a thread: one whose thread has waited for its client `since` or longer, or NULL. */
onc_exchange *onc_deadlines_find_paused(onc_dispatcher *dispatcher, onc_time since);
/* A stream that has held a connection `since` or longer, and was not found before; or NULL. The caller
 * releases it. */
onc_exchange *onc_deadlines_find_borrower(onc_dispatcher *dispatcher, onc_time since);
/* How many streams there are, if requests wait because those are too many. Otherwise zero. */
size_t onc_deadlines_streams_in_the_way(onc_dispatcher *dispatcher);

#endif
