/* A client's connection, which carries one request at a time. Only the I/O thread touches it.
 *
 *    +------------------------------------+
 *    v                                    |
 *   IDLE --> HEAD --> BODY --> ANSWERING -+-> LINGERING --> CLOSED
 *              |        |          |             ^
 *              +--------+----------+-> FLUSHING -+              Any state can go straight to CLOSED.
 *
 * A hijack ends a plain connection, and leaves a TLS one TUNNELING until it goes to FLUSHING.
 * LINGERING has sent everything and discards what still arrives. Closing on unread bytes would send a reset,
 * which can destroy a response that the client has not read yet (RFC 9112 9.6). */
#ifndef ONC_ENGINE_CONNECTION_H
#define ONC_ENGINE_CONNECTION_H

#include "engine/state.h"
#include "http/parser.h"

typedef enum {
  ONC_IDLE,
  ONC_RECEIVING_HEAD,
  ONC_RECEIVING_BODY,
  ONC_ANSWERING,
  ONC_TUNNELING,
  ONC_FLUSHING,
  ONC_LINGERING,
  ONC_CLOSED
} onc_connection_state;

typedef struct onc_secure onc_secure;
typedef struct onc_tunnel onc_tunnel;

struct onc_connection {
  onc_watch watch;
  onc_link link;
  onc_timer timer;
  onc_engine *engine;
  onc_connection_state state;
  unsigned listening_for; /* ONC_READABLE, ONC_HANGUP or nothing. */
  onc_time retires;       /* After this, the next response is the last. */
  onc_journey journey;    /* Of the request that came with it from another worker. */
  onc_parser parser;
  onc_buffer input;       /* Read but not consumed: part of a head, or pipelined requests. */
  onc_exchange *exchange; /* One reference, from the end of the head to the end of the response. */
  uint64_t counted;       /* Of those two, against head_memory_limit. */
  onc_output output;
  onc_peer peer;
  uint32_t requests;
  onc_secure *secure; /* NULL for plain HTTP. */
  onc_tunnel *tunnel;
};

/* Takes over `fd`. Returns NULL, with errno set and `fd` closed, on failure. */
onc_connection *onc_connection_open(onc_engine *engine, int fd, const onc_peer *peer, onc_tls_context *tls);
/* The memory stays valid until the end of the turn. May be repeated. */
void onc_connection_close(onc_connection *connection);
/* Like close, but hands the socket to the caller. */
int onc_connection_detach(onc_connection *connection);
void onc_connections_free_closed(onc_engine *engine);

/* Whether head_memory_limit has room for the current request's head and so much input. */
bool onc_connection_may_hold(const onc_connection *connection, size_t input);
/* After a change to `input` or `exchange`. */
void onc_connection_recount(onc_connection *connection);

/* Lets go of the current request: it will not start if it has not, and its writer learns that nobody listens.
 * `end` also records it, so `drop` is for a request that is recorded elsewhere. */
void onc_connection_end_exchange(onc_connection *connection);
void onc_connection_drop_exchange(onc_connection *connection);
/* These answer in place of the app, and then close. */
void onc_connection_answer(onc_connection *connection, int status, const char *type, onc_slice text);
void onc_connection_refuse(onc_connection *connection, onc_refusal refusal);

/* Logs what a client did wrong, unless there has been much of that. */
__attribute__((format(printf, 2, 3))) void onc_connection_complain(onc_connection *connection,
                                                                   const char *format, ...);

/* The same for what became of the current request: "ACTION GET /path from ADDRESS: REASON." */
void onc_connection_report(onc_connection *connection, const char *action, const char *reason);

/* Tells the poller, after a change to `listening_for` or `output`. */
void onc_connection_watch(onc_connection *connection);
void onc_connection_time_out(onc_connection *connection, onc_wait wait);

/* Replaces the connection's deadline. */
static inline void onc_connection_wait(onc_connection *connection, onc_wait wait) {
  onc_timer_start(&connection->timer, &connection->engine->waits[wait], connection->engine->now);
}

#endif
