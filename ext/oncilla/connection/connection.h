/* A client's socket, with its PROXY header and TLS. It moves bytes for a session, which speaks the protocol.
 * I/O thread only.
 *
 *   OPEN --> CLOSING --> LINGERING --> CLOSED          Any state can go straight to CLOSED.
 *
 * Only an OPEN connection has a session, and any call on it may end that. CLOSING sends what is left.
 * LINGERING discards what still arrives: closing on unread bytes would send a reset, which can destroy a
 * response that the client has not read yet (RFC 9112 9.6). */
#ifndef ONC_CONNECTION_CONNECTION_H
#define ONC_CONNECTION_CONNECTION_H

#include "connection/input.h"
#include "connection/reactor.h"
#include "exchange/drain_counts.h"
#include "exchange/exchange.h"
#include "http/refusal.h"
#include "io/socket.h"

typedef struct onc_session onc_session;

/* What a session is told. */
typedef struct {
  /* Plaintext, after what it left last time. Returns the end that it does not consume now. */
  onc_slice (*receive)(onc_session *session, onc_slice bytes);
  /* The client sends no more, and everything has been received. */
  void (*end_of_input)(onc_session *session);
  /* The socket has taken output that had to wait. */
  void (*sent)(onc_session *session);
  /* The session is over. Its memory is freed at the end of the turn. */
  void (*end)(onc_session *session);
  void (*count)(const onc_session *session, onc_drain_counts *counts);

  /* The rest may be NULL for a session that never meets the case. */

  /* While reading is paused, the client has closed its side. */
  void (*half_close)(onc_session *session);
  /* A deadline that the session has set. */
  void (*time_out)(onc_session *session, onc_wait wait);
  /* The connection's first bytes are unusable. */
  void (*refuse)(onc_session *session, onc_refusal refusal);
  /* Ends its requests that arrived before a time, and with `streams` all of those. Adds a line to `titles`
   * for each. */
  void (*cut_off)(onc_session *session, onc_time before, bool streams, onc_buffer *titles);
  /* It has called onc_session_flush_soon. */
  void (*flush)(onc_session *session);
  /* The worker has stopped listening. */
  void (*retire)(onc_session *session);
  /* Its request in progress, or NULL. */
  onc_exchange *(*exchange)(onc_session *session);
  /* In a forked child. Closes its own descriptors, and does nothing else. */
  void (*after_fork)(onc_session *session);
} onc_protocol;

/* The first member of a protocol's own struct, which comes from malloc. */
struct onc_session {
  onc_link link;
  const onc_protocol *protocol;
  onc_connection *connection;
};

typedef enum { ONC_OPEN, ONC_CLOSING, ONC_LINGERING, ONC_CLOSED } onc_connection_state;

struct onc_connection {
  onc_watch watch;
  onc_link link;
  onc_reactor *reactor;
  onc_connection_state state;
  onc_session *session;
  onc_peer peer;
  onc_tls_transport *tls; /* Or NULL. */
  onc_time retires;       /* When it has reached connection_age_limit. */

  onc_timer timer;
  onc_wait wait;     /* While the timer runs. */
  uint64_t progress; /* Bytes since it started. */
  onc_client_ticket ticket;

  onc_input input;
  unsigned listening_for; /* ONC_READABLE, ONC_HANGUP or nothing. */
  bool paused;
  bool uncounted;

  onc_output output;
  bool truncated; /* It closes without close_notify. */
  int send_error; /* The errno that closed it, or zero. */
};

static inline onc_connection *onc_connection_at(onc_link *link) {
  return ONC_OWNER(link, onc_connection, link);
}

/* Once the turn has read its sockets and collected its responses, so that what they give leaves together. */
static inline void onc_session_flush_soon(onc_session *session) {
  if (!onc_linked(&session->link))
    onc_list_append(&session->connection->reactor->pending_sessions, &session->link);
}

/* Takes over `fd` and `session`, which may be NULL for want of memory. Returns NULL, with errno set, on
 * failure. */
onc_connection *onc_connection_open(onc_reactor *reactor, int fd, const onc_peer *peer, onc_tls_context *tls,
                                    onc_session *session);
/* Counts it for its client, once that is known. With `may_refuse`, closes it if the client has too many. */
void onc_connection_count(onc_connection *connection, bool may_refuse);
/* Ends the present session, and takes over another. */
void onc_connection_switch(onc_connection *connection, onc_session *session);

/* Takes it out of the gauge of connections, as Ruby counts those that the app has taken. */
void onc_connection_uncount(onc_connection *connection);

/* Acts on bytes as if they had just been read from the socket. */
void onc_connection_receive(onc_connection *connection, onc_slice bytes);
/* Further bytes stay in the kernel, which holds back a client that never reads. */
static inline void onc_connection_pause(onc_connection *connection) { connection->paused = true; }
/* Starts with what has been kept. Not from within `receive`. */
void onc_connection_resume(onc_connection *connection);

/* Adds `bytes` and then `more`, which it empties, to the output. Follow it with `send`. */
void onc_connection_queue(onc_connection *connection, onc_slice bytes, onc_output *more);
/* Sends as much of the output, and then of `bytes`, as the socket takes, and keeps the rest. */
void onc_connection_send(onc_connection *connection, onc_slice bytes);

static inline bool onc_connection_flushed(const onc_connection *connection) {
  return onc_output_empty(&connection->output) &&
         (!connection->tls || onc_output_empty(&connection->tls->wire));
}

/* Replaces the connection's deadline. */
static inline void onc_connection_wait_since(onc_connection *connection, onc_wait wait, onc_time since) {
  connection->wait = wait;
  connection->progress = 0;
  onc_timer_start(&connection->timer, &connection->reactor->waits[wait], since);
}

static inline void onc_connection_wait(onc_connection *connection, onc_wait wait) {
  onc_connection_wait_since(connection, wait, connection->reactor->now);
}

/* Adds bytes of a body or a response. Returns whether enough have moved, at min_data_rate, to renew the
 * deadline. */
bool onc_connection_progressed(onc_connection *connection, onc_wait wait, uint64_t bytes);

/* The ways to end. Each does nothing to a closed connection, whose memory lasts to the end of the turn. */

/* After its output. Unless `complete`, a TLS client can tell that something is missing. */
void onc_connection_finish(onc_connection *connection, bool complete);
/* At once, for a connection on which nothing is owed. */
void onc_connection_close_idle(onc_connection *connection);
void onc_connection_close(onc_connection *connection);
/* For output that cannot be sent. Keeps errno in `send_error`. */
void onc_connection_fail(onc_connection *connection);
/* With a TCP reset. */
void onc_connection_reset(onc_connection *connection);
/* Like close, but hands the socket to the caller. */
int onc_connection_detach(onc_connection *connection);

/* Once in each turn. */
void onc_connections_expire(onc_reactor *reactor);
void onc_connections_flush(onc_reactor *reactor);
void onc_connections_free_closed(onc_reactor *reactor);

#endif
