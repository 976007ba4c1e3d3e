/* HTTP/1 on a connection: one request at a time, each on its own exchange.
 *
 *    +------------------------------------+
 *    v                                    |
 *   IDLE --> HEAD --> BODY --> ANSWERING -+      Any state can go to ENDED, when the connection leaves OPEN.
 *
 * A refusal ends the connection, since nothing shows where the next request would start. So does a hijack. */
#ifndef ONC_CONNECTION_H1_SESSION_H
#define ONC_CONNECTION_H1_SESSION_H

#include "connection/h1_output.h"
#include "connection/hand_off_header.h"
#include "http1/parser.h"

typedef enum { ONC_H1_IDLE, ONC_H1_HEAD, ONC_H1_BODY, ONC_H1_ANSWERING, ONC_H1_ENDED } onc_h1_state;

typedef struct {
  onc_session session;
  onc_stream stream;
  onc_h1_state state;
  uint32_t requests;
  onc_hand_off_history history; /* Of the request that came with it from another worker. */
  onc_parser parser;

  onc_exchange *exchange; /* One reference, from the end of the head to the end of the response. */
  bool last;              /* The connection ends with this exchange. */
  bool pipelined;         /* The next request has begun to arrive. */
  bool left;              /* The client has closed its side so late that it has surely left. */
  onc_h1_output output;
} onc_h1_session;

/* Takes over `fd`. Returns NULL, with errno set, on failure. */
onc_h1_session *onc_h1_open(onc_reactor *reactor, int fd, const onc_peer *peer, onc_tls_context *tls);
/* Lets go of a request without accounting for it, since it goes on elsewhere. */
void onc_h1_forget_exchange(onc_h1_session *h1);

static inline onc_h1_session *onc_h1_of(onc_session *session) {
  return ONC_OWNER(session, onc_h1_session, session);
}

static inline onc_h1_session *onc_h1_of_stream(onc_stream *stream) {
  return ONC_OWNER(stream, onc_h1_session, stream);
}

#endif
