#include "connection/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "connection/clients.h"
#include "connection/proxy_header.h"
#include "io/descriptor.h"

/* Ending. */

static void end_session(onc_connection *connection) {
  onc_session *session = connection->session;
  if (!session) return;
  connection->session = NULL;
  onc_unlink(&session->link);
  onc_list_append(&connection->reactor->ended_sessions, &session->link);
  session->protocol->end(session);
}

void onc_connection_uncount(onc_connection *connection) {
  if (!connection->uncounted)
    atomic_fetch_sub_explicit(&connection->reactor->context->slot->connections, 1, memory_order_relaxed);
  connection->uncounted = true;
}

int onc_connection_detach(onc_connection *connection) {
  if (connection->state == ONC_CLOSED) return -1;
  onc_reactor *reactor = connection->reactor;
  connection->state = ONC_CLOSED;
  end_session(connection);
  onc_poller_remove(reactor->poller, &connection->watch);
  onc_timer_stop(&connection->timer);
  onc_unlink(&connection->link);
  onc_list_append(&reactor->closed_connections, &connection->link);
  onc_connection_uncount(connection);
  onc_client_leave(reactor->context, &connection->ticket);
  return connection->watch.fd;
}

void onc_connection_close(onc_connection *connection) {
  int fd = onc_connection_detach(connection);
  onc_close(&fd);
}

/* A plain close could pass for the end of a body. */
void onc_connection_fail(onc_connection *connection) {
  connection->send_error = errno;
  onc_connection_reset(connection);
}

void onc_connection_reset(onc_connection *connection) {
  if (connection->state != ONC_CLOSED) onc_socket_discard(connection->watch.fd);
  onc_connection_close(connection);
}

void onc_connection_close_idle(onc_connection *connection) {
  if (connection->state == ONC_OPEN && connection->tls && onc_connection_flushed(connection))
    onc_tls_transport_end(connection->tls, connection->watch.fd);
  onc_connection_close(connection);
}

void onc_connections_free_closed(onc_reactor *reactor) {
  for (onc_link *link; (link = onc_list_shift(&reactor->ended_sessions));)
    free(ONC_OWNER(link, onc_session, link));
  for (onc_link *link; (link = onc_list_shift(&reactor->closed_connections));) {
    onc_connection *connection = onc_connection_at(link);
    onc_input_discard(&connection->input);
    onc_output_destroy(&connection->output);
    onc_tls_transport_destroy(connection->tls);
    free(connection);
  }
}

static void update_interest(onc_connection *connection) {
  if (connection->state == ONC_CLOSED) return;
  unsigned interest = connection->listening_for | (onc_connection_flushed(connection) ? 0U : ONC_WRITABLE);
  if (!onc_poller_set(connection->reactor->poller, &connection->watch, interest))
    onc_connection_close(connection);
}

/* Sending. */

static void linger(onc_connection *connection) {
  if (connection->tls && !connection->truncated) onc_tls_transport_end(connection->tls, connection->watch.fd);
  if (!onc_connection_flushed(connection)) return;
  shutdown(connection->watch.fd, SHUT_WR);
  connection->state = ONC_LINGERING;
  connection->listening_for = ONC_READABLE;
  onc_connection_wait(connection, ONC_WAIT_CLOSE);
}

bool onc_connection_progressed(onc_connection *connection, onc_wait wait, uint64_t bytes) {
  if (connection->wait != wait) return bytes > 0;
  connection->progress += bytes;
  return bytes > 0 && onc_reactor_is_progress(connection->reactor, wait, connection->progress);
}

static bool awaits_request(onc_wait wait) {
  return wait == ONC_WAIT_FIRST_BYTE || wait == ONC_WAIT_NEXT_REQUEST || wait == ONC_WAIT_LAST_REQUEST ||
         wait == ONC_WAIT_HEAD || wait == ONC_WAIT_BODY;
}

/* A handshake or an interim response leaves the deadline of the request as it is. */
static void update_write_deadline(onc_connection *connection, bool progressed) {
  bool timed = onc_linked(&connection->timer.link), writing = timed && connection->wait == ONC_WAIT_WRITE;
  if (onc_connection_flushed(connection)) {
    if (writing) onc_timer_stop(&connection->timer);
  } else if (!timed || (writing ? progressed
                                : !awaits_request(connection->wait) && connection->wait != ONC_WAIT_CLOSE)) {
    onc_connection_wait(connection, ONC_WAIT_WRITE);
  }
}

/* Returns whether the client keeps up. */
static bool flush(onc_connection *connection) {
  uint64_t sent = 0;
  int fd = connection->watch.fd;
  errno = 0;
  if ((connection->tls ? onc_tls_transport_send(connection->tls, &connection->output, fd, &sent)
                       : onc_output_send(&connection->output, fd, &sent)) == ONC_SEND_FAILED) {
    onc_connection_fail(connection);
    return false;
  }
  if (connection->state == ONC_CLOSING && onc_connection_flushed(connection)) linger(connection);
  bool progressed = onc_connection_progressed(connection, ONC_WAIT_WRITE, sent);
  update_write_deadline(connection, progressed);
  update_interest(connection);
  return progressed || onc_connection_flushed(connection);
}

static bool flush_and_tell(onc_connection *connection) {
  bool progressed = flush(connection);
  if (connection->session) connection->session->protocol->sent(connection->session);
  return progressed;
}

void onc_connection_queue(onc_connection *connection, onc_slice bytes, onc_output *more) {
  onc_buffer copy = {0};
  onc_buffer_append(&copy, bytes);
  if (!onc_output_add_bytes(&connection->output, &copy))
    onc_connection_fail(connection);
  else if (more)
    onc_output_move(&connection->output, more);
}

/* Most responses fit in the socket, and need no copy. An error here comes up again in the flush. */
void onc_connection_send(onc_connection *connection, onc_slice bytes) {
  if (connection->state != ONC_OPEN) return;
  if (bytes.len > 0 && !connection->tls && onc_output_empty(&connection->output)) {
    ssize_t count = onc_socket_send(connection->watch.fd, bytes, false);
    if (count > 0) onc_slice_take(&bytes, (size_t)count);
    if (bytes.len == 0) return;
  }
  onc_connection_queue(connection, bytes, NULL);
  if (connection->state == ONC_OPEN) flush(connection);
}

void onc_connection_finish(onc_connection *connection, bool complete) {
  if (connection->state != ONC_OPEN) return;
  connection->state = ONC_CLOSING;
  connection->truncated = !complete;
  connection->listening_for = 0;
  connection->paused = false;
  end_session(connection);
  onc_input_discard(&connection->input);
  onc_timer_stop(&connection->timer);
  flush(connection);
}

/* Receiving. */

static void end_input(onc_connection *connection) {
  connection->listening_for = 0;
  if (connection->session)
    connection->session->protocol->end_of_input(connection->session);
  else
    onc_connection_close(connection);
  update_interest(connection);
}

static onc_slice pass_to_session(void *argument, onc_slice bytes) {
  onc_connection *connection = argument;
  bytes = connection->session->protocol->receive(connection->session, bytes);
  return connection->session ? bytes : (onc_slice){0};
}

/* TLS can end while the socket stays open. */
static void receive_plaintext(onc_connection *connection, onc_slice bytes) {
  if (!onc_input_feed(&connection->input, bytes, pass_to_session, connection))
    onc_connection_close(connection);
  else if (connection->session && !connection->paused && connection->tls &&
           connection->tls->state == ONC_TLS_ENDED)
    end_input(connection);
}

/* Whoever sent that is not speaking TLS, and would not understand an answer in it. */
static void refuse_in_the_clear(onc_connection *connection, onc_refusal refusal) {
  onc_tls_transport_destroy(connection->tls);
  connection->tls = NULL;
  connection->session->protocol->refuse(connection->session, refusal);
}

static void receive_ciphertext(onc_connection *connection, onc_slice bytes) {
  onc_tls_transport *tls = connection->tls;
  if (!tls->began && bytes.bytes[0] >= 'A' && bytes.bytes[0] <= 'Z') {
    refuse_in_the_clear(connection, ONC_PLAIN_HTTP);
  } else if (!onc_tls_transport_decrypt(tls, &bytes)) {
    onc_connection_close(connection);
  } else if (tls->state == ONC_TLS_FAILED) {
    onc_log_client_error(&connection->reactor->context->notices, "TLS with %s failed: %s.",
                         connection->peer.address, onc_tls_failure(tls->session));
    onc_connection_finish(connection, true);
  } else {
    if (!onc_connection_flushed(connection)) flush_and_tell(connection);
    if (connection->session && (bytes.len > 0 || tls->state == ONC_TLS_ENDED))
      receive_plaintext(connection, bytes);
  }
}

static void receive_payload(onc_connection *connection, onc_slice bytes) {
  if (bytes.len > 0) (connection->tls ? receive_ciphertext : receive_plaintext)(connection, bytes);
}

/* Nothing is kept for a refused client, so it may see a reset in place of the answer. */
void onc_connection_count(onc_connection *connection, bool may_refuse) {
  onc_context *context = connection->reactor->context;
  const onc_peer *peer = &connection->peer;
  bool may_name_client =
      context->settings.proxy_protocol && !peer->preamble_done && !context->settings.proxies.listed;
  if (!context->shared.clients || connection->ticket != 0 || may_name_client ||
      onc_peer_is_proxy(context, peer) ||
      onc_client_enter(context, onc_slice_of(peer->address), may_refuse, &connection->ticket))
    return;
  onc_log_client_error(&context->notices,
                       "Refused a connection from %s: %s. If it is a proxy, list it in trusted_proxies.",
                       peer->address, onc_refusal_cause(ONC_GREEDY_CLIENT));
  onc_slice answer =
      ONC_LITERAL("HTTP/1.1 429 Too Many Requests\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
  if (!connection->tls) onc_socket_send(connection->watch.fd, answer, false);
  onc_connection_close(connection);
}

/* Returns false to ask for more. */
static bool read_proxy_header(onc_connection *connection, onc_slice *bytes, onc_refusal *refusal) {
  const onc_context *context = connection->reactor->context;
  onc_peer named = connection->peer;
  size_t len = bytes->len;
  onc_proxy_result result = onc_proxy_header_parse(bytes, named.address);
  if (result == ONC_PROXY_MORE && onc_input_may_keep(&connection->input, len)) return false;
  if (result != ONC_PROXY_DONE)
    *refusal = result == ONC_PROXY_MORE ? ONC_HEADS_FULL : ONC_BAD_PROXY_HEADER;
  else if (bytes->len == len)
    *refusal = context->settings.requires_proxy_header ? ONC_NO_PROXY_HEADER : ONC_ACCEPTED;
  else if (context->settings.proxies.listed && !onc_peer_is_proxy(context, &connection->peer))
    *refusal = ONC_STRANGE_PROXY;
  else
    connection->peer = named;
  return true;
}

static onc_slice parse_preamble(void *argument, onc_slice bytes) {
  onc_connection *connection = argument;
  bool expects_header = connection->reactor->context->settings.proxy_protocol;
  onc_refusal refusal = ONC_ACCEPTED;
  if (expects_header && !read_proxy_header(connection, &bytes, &refusal)) return bytes;
  connection->peer.preamble_done = true;
  if (refusal)
    refuse_in_the_clear(connection, refusal);
  else if (expects_header)
    onc_connection_count(connection, true);
  if (connection->session) receive_payload(connection, bytes);
  return (onc_slice){0};
}

void onc_connection_receive(onc_connection *connection, onc_slice bytes) {
  if (connection->peer.preamble_done)
    receive_payload(connection, bytes);
  else if (!onc_input_feed(&connection->input, bytes, parse_preamble, connection))
    onc_connection_close(connection);
}

void onc_connection_resume(onc_connection *connection) {
  if (connection->state != ONC_OPEN) return;
  connection->paused = false;
  connection->listening_for = ONC_READABLE;
  receive_plaintext(connection, (onc_slice){0});
  update_interest(connection);
}

/* Listening on until something comes saves two changes to the poller for each request. */
static void peek(onc_connection *connection) {
  char byte;
  ssize_t count =
      connection->listening_for == ONC_HANGUP ? 0 : recv(connection->watch.fd, &byte, 1, MSG_PEEK);
  if (count > 0) {
    connection->listening_for = ONC_HANGUP;
  } else if (count == 0) {
    connection->listening_for = 0;
    if (connection->session->protocol->half_close)
      connection->session->protocol->half_close(connection->session);
  } else if (!onc_would_block()) {
    onc_connection_close(connection);
  }
  update_interest(connection);
}

static void read_socket(onc_connection *connection) {
  onc_reactor *reactor = connection->reactor;
  ssize_t count = recv(connection->watch.fd, reactor->incoming, sizeof reactor->incoming, 0);
  if (count == 0)
    end_input(connection);
  else if (count < 0 && !onc_would_block())
    onc_connection_close(connection);
  else if (count > 0 && connection->session)
    onc_connection_receive(connection, (onc_slice){reactor->incoming, (size_t)count});
}

/* Events. */

static void on_ready(onc_watch *watch, unsigned events) {
  onc_connection *connection = ONC_OWNER(watch, onc_connection, watch);
  if (events & ONC_BROKEN) {
    /* Also reported once both sides have shut down, when bytes may still be unread. */
    (connection->state == ONC_LINGERING ? read_socket : onc_connection_close)(connection);
    return;
  }
  if (events & ONC_WRITABLE) flush_and_tell(connection);
  if (connection->state != ONC_CLOSED && (events & connection->listening_for))
    (connection->paused ? peek : read_socket)(connection);
}

static void time_out(onc_connection *connection, onc_wait wait) {
  if (wait == ONC_WAIT_CLOSE) {
    onc_connection_close(connection);
  } else if (wait == ONC_WAIT_WRITE) {
    /* A socket counts as writable only once much of its buffer is free, so a slow reader can progress unseen.
     */
    if (!flush_and_tell(connection)) onc_connection_reset(connection);
  } else {
    connection->session->protocol->time_out(connection->session, wait);
  }
}

void onc_connections_expire(onc_reactor *reactor) {
  for (int wait = 0; wait < ONC_WAITS; wait++) {
    for (onc_timer *timer; (timer = onc_timer_list_expire(&reactor->waits[wait], reactor->now));)
      time_out(ONC_OWNER(timer, onc_connection, timer), (onc_wait)wait);
    for (onc_timer *timer; (timer = onc_timer_list_expire(&reactor->alarms[wait], reactor->now));) {
      onc_alarm *alarm = ONC_OWNER(timer, onc_alarm, timer);
      alarm->ring(alarm);
    }
  }
}

/* One that asks again waits for the next turn. */
void onc_connections_flush(onc_reactor *reactor) {
  onc_link batch;
  onc_link_init(&batch);
  onc_list_splice(&batch, &reactor->pending_sessions);
  for (onc_link *link; (link = onc_list_shift(&batch));) {
    onc_session *session = ONC_OWNER(link, onc_session, link);
    session->protocol->flush(session);
  }
}

/* Starting. */

void onc_connection_switch(onc_connection *connection, onc_session *session) {
  end_session(connection);
  onc_timer_stop(&connection->timer);
  onc_link_init(&session->link);
  connection->session = session;
  session->connection = connection;
}

/* Up to a tenth either way, so that connections opened together do not all end together. */
static onc_time jitter(onc_time duration, uint64_t seed) {
  int64_t thousandths = (int64_t)((seed * 0x9E3779B97F4A7C15U >> 32) % 201) - 100;
  return duration + duration / 1000 * thousandths;
}

static onc_connection *create(onc_reactor *reactor, int fd, const onc_peer *peer, onc_tls_context *tls) {
  onc_context *context = reactor->context;
  onc_connection *connection = malloc(sizeof *connection);
  if (!connection) return NULL;
  *connection = (onc_connection){
      .watch = {.ready = on_ready, .fd = fd},
      .reactor = reactor,
      .peer = *peer,
      .tls = tls ? onc_tls_transport_create(tls, &reactor->tls_buffers, &context->outputs.memory) : NULL,
      .retires = reactor->now + jitter(context->settings.connection_age_limit, (uint64_t)(reactor->now + fd)),
      .input.memory = &reactor->head_memory,
      .listening_for = ONC_READABLE};
  onc_output_init(&connection->output, &context->outputs.memory);
  onc_link_init(&connection->timer.link);
  if ((!tls || connection->tls) && onc_poller_set(reactor->poller, &connection->watch, ONC_READABLE))
    return connection;
  onc_tls_transport_destroy(connection->tls);
  free(connection);
  return NULL;
}

onc_connection *onc_connection_open(onc_reactor *reactor, int fd, const onc_peer *peer, onc_tls_context *tls,
                                    onc_session *session) {
  onc_connection *connection = session ? create(reactor, fd, peer, tls) : NULL;
  if (!connection) {
    free(session);
    onc_close(&fd);
    errno = ENOMEM;
    return NULL;
  }
  onc_list_append(&reactor->connections, &connection->link);
  atomic_fetch_add_explicit(&reactor->context->slot->connections, 1, memory_order_relaxed);
  onc_connection_switch(connection, session);
  onc_connection_wait(connection, ONC_WAIT_FIRST_BYTE);
  return connection;
}
