#include "engine/transmit.h"

#include <errno.h>
#include <sys/socket.h>

#include "engine/receive.h"
#include "engine/record.h"
#include "engine/secure.h"
#include "engine/tunnel.h"

static void linger(onc_connection *connection, bool complete) {
  if (complete) onc_secure_end(connection);
  onc_connection_end_exchange(connection);
  onc_buffer_destroy(&connection->input);
  onc_connection_recount(connection);
  if (!onc_connection_flushed(connection)) { /* The end of TLS did not fit in the socket. */
    connection->state = ONC_FLUSHING;
    connection->listening_for = 0;
    onc_connection_wait(connection, ONC_WAIT_WRITE);
    return;
  }
  shutdown(connection->watch.fd, SHUT_WR);
  connection->state = ONC_LINGERING;
  connection->listening_for = ONC_READABLE;
  onc_connection_wait(connection, ONC_WAIT_CLOSE);
}

static void reset(onc_connection *connection) {
  onc_socket_discard(connection->watch.fd);
  onc_connection_close(connection);
}

static void surrender_socket(onc_connection *connection) {
  onc_exchange *exchange = connection->exchange;
  connection->exchange = NULL;
  exchange->hijacked_fd = (connection->secure ? onc_tunnel_open : onc_connection_detach)(connection);
  exchange->read_ahead = connection->input;
  connection->input = (onc_buffer){0};
  onc_connection_recount(connection);
  onc_mailbox_hang_up(&connection->engine->mailbox, exchange);
  onc_record_hang_up(exchange);
  onc_exchange_release(exchange);
  if (!connection->secure) return;
  if (!connection->tunnel || connection->tunnel->watch.fd < 0) {
    onc_connection_close(connection);
    return;
  }
  connection->state = ONC_TUNNELING;
  onc_timer_stop(&connection->timer);
  onc_tunnel_carry(connection, (onc_slice){0}, connection->secure->peer_ended);
}

static void conclude(onc_connection *connection, onc_ending ending) {
  if (ending == ONC_END_HIJACK) {
    surrender_socket(connection);
  } else if (ending == ONC_END_KEEP) {
    onc_connection_end_exchange(connection);
    onc_receive_next(connection);
  } else if (ending == ONC_END_ABORT && connection->exchange->cut == ONC_CUT_RESET) {
    reset(connection);
  } else {
    linger(connection, ending != ONC_END_ABORT);
  }
}

/* Returns whether any byte went out. */
static bool send_output(onc_connection *connection) {
  uint64_t sent = 0;
  bool progressed = false;
  errno = 0;
  onc_send_result result = connection->secure
                               ? onc_secure_send(connection, &sent, &progressed)
                               : onc_output_send(&connection->output, connection->watch.fd, &sent);
  if (result == ONC_SEND_FAILED && errno == ESTALE)
    onc_connection_report(connection, "Cut off", "its file was rewritten while it was being sent");
  if (result == ONC_SEND_FAILED) onc_connection_close(connection);
  if (connection->state == ONC_ANSWERING)
    onc_mailbox_report(&connection->engine->mailbox, connection->exchange, sent);
  return progressed || sent > 0;
}

static bool transmit(onc_connection *connection) {
  bool was_blocked = connection->watch.interest & ONC_WRITABLE;
  bool progressed = send_output(connection);
  onc_ending ending = ONC_END_OPEN;
  /* Output stays in the mailbox while the socket is full, where small pieces grow together. */
  if (connection->state == ONC_ANSWERING && onc_connection_flushed(connection)) {
    ending = onc_mailbox_collect(&connection->engine->mailbox, connection->exchange, &connection->output);
    progressed |= send_output(connection);
  }
  /* An interim response leaves the body's deadline as it is. */
  if (connection->state >= ONC_ANSWERING && connection->state <= ONC_FLUSHING) {
    if (!onc_connection_flushed(connection)) {
      if (progressed || !was_blocked || !onc_linked(&connection->timer.link))
        onc_connection_wait(connection, ONC_WAIT_WRITE);
    } else if (connection->state == ONC_FLUSHING) {
      linger(connection, true);
    } else if (ending != ONC_END_OPEN) {
      conclude(connection, ending);
    } else if (progressed) {
      onc_timer_stop(&connection->timer);
    }
  }
  onc_connection_watch(connection);
  return progressed;
}

void onc_transmit(onc_connection *connection) { transmit(connection); }

void onc_transmit_bytes(onc_connection *connection, onc_buffer *bytes) {
  if (onc_output_add_bytes(&connection->output, bytes))
    transmit(connection);
  else
    onc_connection_close(connection);
}

void onc_transmit_nothing_more(onc_connection *connection) {
  onc_connection_end_exchange(connection);
  onc_tunnel_close(connection);
  onc_timer_stop(&connection->timer);
  connection->state = ONC_FLUSHING;
  connection->listening_for = 0;
  transmit(connection);
}

/* A socket counts as writable only once much of its buffer is free, so a slow reader can progress unseen. */
void onc_transmit_or_give_up(onc_connection *connection) {
  if (!transmit(connection) && connection->state != ONC_CLOSED) reset(connection);
}

void onc_transmit_sever(onc_connection *connection) {
  onc_cut cut = onc_mailbox_seal(&connection->engine->mailbox, connection->exchange, &connection->output);
  send_output(connection);
  if (connection->state != ONC_CLOSED) (cut == ONC_CUT_RESET ? reset : onc_connection_close)(connection);
}
