#include "connection/tunnel.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "io/descriptor.h"

typedef struct {
  onc_session session;
  onc_watch app;
} tunnel;

static onc_watch *app_end(onc_session *session) { return &ONC_OWNER(session, tunnel, session)->app; }

/* A closed end is reported whatever the interest, so an end with nothing to wait for leaves the poller. */
static void update_interest(onc_session *session) {
  onc_connection *connection = session->connection;
  if (connection->session != session) return;
  unsigned interest =
      (onc_connection_flushed(connection) ? ONC_READABLE : 0U) | (connection->paused ? ONC_WRITABLE : 0U);
  if (interest == 0)
    onc_poller_remove(connection->reactor->poller, app_end(session));
  else if (!onc_poller_set(connection->reactor->poller, app_end(session), interest))
    onc_connection_close(connection);
}

/* What an app that has closed its end will not read is dropped, so that what it wrote still goes out. */
static onc_slice pass_to_app(onc_session *session, onc_slice bytes) {
  ssize_t count = onc_socket_send(app_end(session)->fd, bytes, false);
  onc_slice_take(&bytes, count >= 0 ? (size_t)count : onc_would_block() ? 0 : bytes.len);
  if (bytes.len > 0) onc_connection_pause(session->connection);
  update_interest(session);
  return bytes;
}

static void pass_to_client(onc_session *session) {
  onc_reactor *reactor = session->connection->reactor;
  ssize_t count = recv(app_end(session)->fd, reactor->incoming, sizeof reactor->incoming, 0);
  if (count > 0)
    onc_connection_send(session->connection, (onc_slice){reactor->incoming, (size_t)count});
  else if (count == 0 || !onc_would_block())
    onc_connection_finish(session->connection, true);
}

static void on_ready(onc_watch *watch, unsigned events) {
  onc_session *session = &ONC_OWNER(watch, tunnel, app)->session;
  onc_connection *connection = session->connection;
  if (connection->paused && (events & (ONC_WRITABLE | ONC_BROKEN))) onc_connection_resume(connection);
  if (connection->session && onc_connection_flushed(connection) && (events & (ONC_READABLE | ONC_BROKEN)))
    pass_to_client(session);
  update_interest(session);
}

static void end_of_input(onc_session *session) { shutdown(app_end(session)->fd, SHUT_WR); }

static void close_app_end(onc_session *session) { onc_close(&app_end(session)->fd); }

static void end(onc_session *session) {
  onc_poller_remove(session->connection->reactor->poller, app_end(session));
  close_app_end(session);
}

static void count(const onc_session *session, onc_drain_counts *counts) {
  (void)session;
  counts->streams++;
}

static const onc_protocol protocol = {.receive = pass_to_app,
                                      .end_of_input = end_of_input,
                                      .sent = update_interest,
                                      .end = end,
                                      .count = count,
                                      .after_fork = close_app_end};

int onc_tunnel_open(onc_connection *connection) {
  int ends[2];
  tunnel *opened = malloc(sizeof *opened);
  if (!opened || !onc_socket_pair(ends)) {
    free(opened);
    onc_connection_close(connection);
    return -1;
  }
  *opened = (tunnel){.session.protocol = &protocol, .app = {.ready = on_ready, .fd = ends[0]}};
  onc_connection_switch(connection, &opened->session);
  onc_connection_resume(connection);
  update_interest(&opened->session);
  return ends[1];
}
