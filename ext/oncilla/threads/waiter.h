/* Any thread's dealings with the scheduler about the GVL: an app thread's, one that helps it, or one of the
 * background. Each call is for that thread, except as noted. */
#ifndef ONC_THREADS_WAITER_H
#define ONC_THREADS_WAITER_H

#include "threads/dispatcher.h"

/* Retains the dispatcher. */
void onc_waiter_init(onc_waiter *waiter, onc_dispatcher *dispatcher);
void onc_waiter_destroy(onc_waiter *waiter);

/* With the GVL. From now until `detach` or the request's end, its time belongs to that request. */
void onc_waiter_attach(onc_waiter *waiter, const onc_exchange *exchange);
void onc_waiter_detach(onc_waiter *waiter);

/* Any thread. Reports what the waiter is doing with the GVL. `waker` has ended its wait, or is NULL. It is
 * only compared. */
void onc_waiter_observe(onc_waiter *waiter, onc_gvl_state state, const onc_waiter *waker);
/* The same for a thread that has no waiter. */
void onc_waiter_observe_background(onc_dispatcher *dispatcher, onc_gvl_state state);

/* With the GVL, once asked to yield. If true, call `stay_aside` without the GVL, or not at all, and then
 * `return`. */
bool onc_waiter_step_aside(onc_waiter *waiter);
void onc_waiter_stay_aside(onc_waiter *waiter);
void onc_waiter_return(onc_waiter *waiter);

void onc_waiter_mark_io_bound(onc_waiter *waiter);
/* Before it takes a connection from one of the app's pools. If false, call `await_place` without the GVL, or
 * not at all, and then `end_wait`. If that is false too, it was interrupted and has borrowed nothing. */
bool onc_waiter_borrow(onc_waiter *waiter);
void onc_waiter_await_place(onc_waiter *waiter);
bool onc_waiter_end_wait(onc_waiter *waiter);
void onc_waiter_give_back(onc_waiter *waiter);

/* Any thread. Ends the current wait or stay, or the next. */
void onc_waiter_interrupt(onc_waiter *waiter);

#endif
