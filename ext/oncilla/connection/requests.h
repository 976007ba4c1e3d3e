/* The steps of a request that are the same in every protocol. I/O thread only. */
#ifndef ONC_CONNECTION_REQUESTS_H
#define ONC_CONNECTION_REQUESTS_H

#include "connection/connection.h"
#include "connection/hand_off_header.h"

/* At the end of its head. `opened` may be set even if it is refused. */
onc_refusal onc_request_open(onc_connection *connection, onc_stream *stream, const onc_request *request,
                             onc_slice head, onc_exchange **opened);
/* At the end of its body. */
void onc_request_note_arrival(onc_exchange *exchange, onc_reactor *reactor, onc_hand_off_history history);

static inline bool onc_request_is_whole(const onc_exchange *exchange) { return exchange->arrival.serial > 0; }

/* Smaller pieces of a spooled body wait in `joined`, or each tiny one would cost a system call. An empty
 * piece stores what waits. False if there is no room. */
bool onc_request_add_to_body(onc_exchange *exchange, onc_buffer *joined, onc_slice piece);

/* For a body that has had its time, in which so many bytes came. */
static inline onc_refusal onc_request_slowness(uint64_t progress) {
  return progress > 0 ? ONC_TRICKLING_BODY : ONC_SLOW_BODY;
}

/* Whether a drain ends it, as onc_protocol's `cut_off` has it. If so, adds its line to `titles`. */
bool onc_request_is_cut_off(const onc_exchange *exchange, onc_time before, bool streams, onc_buffer *titles);

/* For a client that has left. False if the request has started. */
bool onc_request_drop_if_waiting(onc_exchange *exchange, const onc_reactor *reactor);
/* Accounts for a refusal, and returns the answer's body, which the caller destroys. `exchange` may be NULL.
 */
onc_buffer onc_request_refuse(onc_connection *connection, onc_exchange *exchange, onc_refusal refusal,
                              bool is_head);

/* Each releases the exchange, and its writer learns that nobody listens. `forget` is for one that is refused
 * or goes on elsewhere. */
void onc_request_close(onc_exchange *exchange);
void onc_request_forget(onc_exchange *exchange);

#endif
