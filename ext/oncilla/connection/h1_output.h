/* Takes one response from its queue, frames it for HTTP/1, and gives it to the connection. */
#ifndef ONC_CONNECTION_H1_OUTPUT_H
#define ONC_CONNECTION_H1_OUTPUT_H

#include "connection/connection.h"
#include "exchange/exchange.h"
#include "http1/encoder.h"

/* All zeroes before the response. */
typedef struct {
  onc_h1_encoder encoder;
  bool head_sent;
  bool between_events;
  onc_ending ending;   /* Of what the connection has been given. */
  uint64_t unreported; /* Of those bytes. The writer takes them to be unsent. */
} onc_h1_output;

/* Each may close the connection, and so release the exchange. */

/* Sends what has been posted, after what the connection still holds. */
void onc_h1_output_collect(onc_h1_output *output, onc_connection *connection, onc_exchange *exchange,
                           bool may_keep_alive);
/* Sends a whole response of the server's own. */
void onc_h1_output_own(onc_connection *connection, const onc_request *request, int status, onc_slice text);
void onc_h1_output_continue(onc_connection *connection);
/* Sends a comment, if the body is an event stream between two events. Returns whether it did. */
bool onc_h1_output_heartbeat(const onc_h1_output *output, onc_connection *connection);
/* Sends something that changes nothing, so that a client which has left answers with a reset. False if the
 * response has no room for that. */
bool onc_h1_output_probe(const onc_h1_output *output, onc_connection *connection);

/* Tells the writer what has left since the last call. */
void onc_h1_output_report(onc_h1_output *output, const onc_connection *connection, onc_exchange *exchange);

#endif
