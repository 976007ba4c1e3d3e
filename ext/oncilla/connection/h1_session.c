#include "connection/h1_session.h"

#include <errno.h>
#include <stdlib.h>

#include "connection/requests.h"
#include "connection/tunnel.h"
#include "exchange/accounting.h"
#include "exchange/handler.h"

static onc_connection *connection_of(const onc_h1_session *h1) { return h1->session.connection; }

static onc_reactor *reactor_of(const onc_h1_session *h1) { return connection_of(h1)->reactor; }

/* The end of an exchange. */

static onc_exchange *take_exchange(onc_h1_session *h1) {
  onc_exchange *exchange = h1->exchange;
  h1->exchange = NULL;
  onc_input_drop_head(&connection_of(h1)->input);
  return exchange;
}

void onc_h1_forget_exchange(onc_h1_session *h1) {
  if (h1->exchange) onc_request_forget(take_exchange(h1));
}

static void end(onc_session *session) {
  onc_h1_session *h1 = onc_h1_of(session);
  h1->state = ONC_H1_ENDED;
  if (!h1->exchange) return;
  onc_request_drop_if_waiting(h1->exchange, reactor_of(h1));
  if (session->connection->send_error == ESTALE)
    onc_account_truncation(h1->exchange, "its file was rewritten while it was being sent");
  onc_request_close(take_exchange(h1));
}

static void refuse(onc_h1_session *h1, onc_refusal refusal) {
  onc_connection *connection = connection_of(h1);
  onc_request request = h1->exchange ? h1->exchange->request : h1->parser.head.request;
  onc_buffer text = onc_request_refuse(connection, h1->exchange, refusal, request.is_head);
  onc_h1_forget_exchange(h1);
  onc_h1_output_own(connection, &request, onc_refusal_status(refusal), onc_buffer_slice(&text));
  onc_buffer_destroy(&text);
  onc_connection_finish(connection, true);
}

/* Receiving a request. */

static void on_head(onc_h1_session *h1, onc_slice head, bool body_follows) {
  onc_connection *connection = connection_of(h1);
  const onc_request *request = &h1->parser.head.request;
  onc_refusal refusal = onc_request_open(connection, &h1->stream, request, head, &h1->exchange);
  if (h1->exchange) connection->input.head_len = head.len;
  h1->state = ONC_H1_BODY;
  if (refusal) {
    refuse(h1, refusal);
    return;
  }
  /* RFC 9110 10.1.1: needless once the body is on its way. */
  if (request->expects_continue && !body_follows && (request->chunked || request->content_length > 0))
    onc_h1_output_continue(connection);
}

/* False once it has refused the request. */
static bool on_body(onc_h1_session *h1, onc_buffer *joined, onc_slice data) {
  if (onc_request_add_to_body(h1->exchange, joined, data)) return true;
  refuse(h1, ONC_NO_ROOM);
  return false;
}

/* Before a request waits, for more bytes or for a thread. False once it has refused the request. */
static bool keep(onc_h1_session *h1, onc_buffer *joined, onc_slice unconsumed) {
  if (joined->len > 0 && !on_body(h1, joined, (onc_slice){0})) return false;
  if (onc_input_may_keep(&connection_of(h1)->input, unconsumed.len)) return true;
  refuse(h1, ONC_HEADS_FULL);
  return false;
}

/* RFC 9112 2.2: an empty line after a request is not the start of another. */
static bool starts_a_request(onc_slice bytes) {
  while (bytes.len > 0 && (bytes.bytes[0] == '\r' || bytes.bytes[0] == '\n')) onc_slice_take(&bytes, 1);
  return bytes.len > 0;
}

static void on_whole_request(onc_h1_session *h1, onc_slice unconsumed) {
  onc_connection *connection = connection_of(h1);
  onc_reactor *reactor = connection->reactor;
  const onc_settings *settings = &reactor->context->settings;
  onc_request_note_arrival(h1->exchange, reactor, h1->history);
  h1->history = (onc_hand_off_history){0};
  h1->requests++;
  h1->pipelined = starts_a_request(unconsumed);
  h1->last = (!h1->pipelined && reactor->now >= connection->retires) || !settings->enable_keep_alives ||
             h1->requests >= settings->max_keep_alive;
  h1->output = (onc_h1_output){0};
  h1->state = ONC_H1_ANSWERING;
  onc_timer_stop(&connection->timer);
  onc_connection_pause(connection);
  onc_refusal refusal = h1->exchange->handler->start(h1->exchange->handler, h1->exchange);
  if (refusal) refuse(h1, refusal);
}

/* A head has one deadline for all of it. A body only has to keep coming. */
static void await_more(onc_h1_session *h1, size_t received, onc_slice unconsumed) {
  if (h1->state == ONC_H1_BODY) {
    if (onc_connection_progressed(connection_of(h1), ONC_WAIT_BODY, received - unconsumed.len) ||
        connection_of(h1)->wait != ONC_WAIT_BODY)
      onc_connection_wait(connection_of(h1), ONC_WAIT_BODY);
  } else if (h1->state == ONC_H1_IDLE && unconsumed.len > 0) {
    h1->state = ONC_H1_HEAD;
    onc_connection_wait(connection_of(h1), ONC_WAIT_HEAD);
  }
}

/* RFC 9113 3.4. A client sends the preface whether or not ALPN has come before. */
static bool opens_http2(const onc_h1_session *h1, onc_slice input) {
  return reactor_of(h1)->on_preface && h1->requests == 0 && h1->parser.refusal == ONC_UNKNOWN_VERSION &&
         onc_slice_starts(input, ONC_LITERAL("pri *"));
}

/* Parses at most one request. */
static onc_slice receive(onc_session *session, onc_slice input) {
  onc_h1_session *h1 = onc_h1_of(session);
  onc_buffer joined = {0};
  size_t received = input.len;
  for (onc_parse_event event = ONC_PARSE_HEAD; event != ONC_PARSE_MORE && h1->state <= ONC_H1_BODY;) {
    onc_slice data;
    event = onc_parse(&h1->parser, &reactor_of(h1)->context->settings.limits, &input, &data);
    switch (event) {
    case ONC_PARSE_HEAD: on_head(h1, data, input.len > 0); break;
    case ONC_PARSE_BODY: on_body(h1, &joined, data); break;
    case ONC_PARSE_REFUSED:
      if (opens_http2(h1, input)) return reactor_of(h1)->on_preface(connection_of(h1), input);
      refuse(h1, h1->parser.refusal);
      break;
    case ONC_PARSE_END:
      if (keep(h1, &joined, input)) on_whole_request(h1, input);
      break;
    case ONC_PARSE_MORE:
      if (keep(h1, &joined, input)) await_more(h1, received, input);
    }
  }
  if (joined.capacity > 0) onc_buffer_destroy(&joined);
  return input;
}

static void end_of_input(onc_session *session) {
  if (onc_h1_of(session)->state == ONC_H1_IDLE)
    onc_connection_close_idle(session->connection);
  else
    refuse(onc_h1_of(session), ONC_CUT_SHORT);
}

/* A client that has closed its side may have left, or may be waiting for its answer. Only time tells. */
static void half_close(onc_session *session) {
  onc_h1_session *h1 = onc_h1_of(session);
  onc_connection *connection = session->connection;
  onc_exchange *exchange = h1->exchange;
  atomic_store(&exchange->client_closed, true);
  if (!onc_connection_flushed(connection)) return;
  /* One that is waiting closes its side right after its request. */
  h1->left = connection->reactor->now - exchange->job.arrived > exchange->context->settings.half_close_grace;
  if (h1->output.head_sent)
    onc_connection_wait(connection, ONC_WAIT_PROBE);
  else
    onc_connection_wait_since(connection, ONC_WAIT_START, exchange->job.arrived);
}

static void await_silence(onc_h1_session *h1) {
  onc_connection *connection = connection_of(h1);
  if (h1->state != ONC_H1_ANSWERING || !h1->output.head_sent || !onc_connection_flushed(connection)) return;
  if (h1->output.between_events && connection->reactor->context->settings.stream_heartbeat < ONC_NEVER)
    onc_connection_wait(connection, ONC_WAIT_HEARTBEAT);
  else
    onc_timer_stop(&connection->timer);
}

static void break_silence(onc_h1_session *h1, onc_wait wait) {
  if (wait == ONC_WAIT_HEARTBEAT)
    onc_h1_output_heartbeat(&h1->output, connection_of(h1));
  else if (!onc_h1_output_probe(&h1->output, connection_of(h1)) && h1->left)
    onc_connection_reset(connection_of(h1));
  await_silence(h1);
}

static void time_out(onc_session *session, onc_wait wait) {
  onc_h1_session *h1 = onc_h1_of(session);
  if (wait == ONC_WAIT_HEAD || wait == ONC_WAIT_BODY)
    refuse(h1, wait == ONC_WAIT_HEAD ? ONC_SLOW_HEAD : onc_request_slowness(session->connection->progress));
  else if (wait == ONC_WAIT_HEARTBEAT || wait == ONC_WAIT_PROBE)
    break_silence(h1, wait);
  else if (wait != ONC_WAIT_START)
    onc_connection_close_idle(session->connection);
  else if (onc_request_drop_if_waiting(h1->exchange, reactor_of(h1)) ||
           (h1->left && h1->exchange->job.long_poll))
    onc_connection_close(session->connection);
}

/* Sending its response. */

/* A TLS connection cannot move to another worker, so it ends as soon as this one retires. */
static bool may_keep_alive(const onc_h1_session *h1) {
  onc_phase ends_at = connection_of(h1)->tls ? ONC_RETIRING : ONC_DRAINING;
  return !h1->last && (h1->pipelined || atomic_load(&reactor_of(h1)->ordered_phase) < ends_at);
}

static void await_next_request(onc_h1_session *h1) {
  onc_connection *connection = connection_of(h1);
  onc_reactor *reactor = connection->reactor;
  onc_request_close(take_exchange(h1));
  h1->state = ONC_H1_IDLE;
  onc_connection_wait(connection, ONC_WAIT_NEXT_REQUEST);
  if (reactor->on_idle) reactor->on_idle(reactor->on_idle_argument, connection);
  onc_connection_resume(connection);
}

/* The writer may take the socket as soon as its channel closes, so that comes last. */
static void give_up_socket(onc_h1_session *h1) {
  onc_connection *connection = connection_of(h1);
  onc_exchange *exchange = take_exchange(h1);
  onc_connection_uncount(connection);
  onc_client_ticket *ticket =
      exchange->client.ticket || connection->tls ? &exchange->client.ticket : &connection->ticket;
  exchange->hijack.ticket = *ticket;
  *ticket = 0;
  exchange->hijack.read_ahead = onc_input_take(&connection->input);
  exchange->hijack.fd = connection->tls ? onc_tunnel_open(connection) : onc_connection_detach(connection);
  onc_request_close(exchange);
}

static void conclude(onc_h1_session *h1) {
  const onc_h1_output *output = &h1->output;
  if (output->ending == ONC_END_HIJACK)
    give_up_socket(h1);
  else if (output->ending == ONC_END_COMPLETE && output->encoder.keep_alive)
    await_next_request(h1);
  else if (output->ending == ONC_END_ABORT && output->encoder.close_delimited)
    onc_connection_reset(connection_of(h1));
  else
    onc_connection_finish(connection_of(h1), output->ending == ONC_END_COMPLETE);
}

/* While the socket is full, output stays in the queue, where small pieces grow together. */
static void transmit(onc_session *session) {
  onc_h1_session *h1 = onc_h1_of(session);
  onc_connection *connection = session->connection;
  if (h1->state == ONC_H1_ANSWERING && onc_connection_flushed(connection))
    onc_h1_output_collect(&h1->output, connection, h1->exchange, may_keep_alive(h1));
  if (h1->state != ONC_H1_ANSWERING) return;
  onc_h1_output_report(&h1->output, connection, h1->exchange);
  if (h1->output.ending == ONC_END_OPEN)
    await_silence(h1);
  else if (onc_connection_flushed(connection))
    conclude(h1);
}

/* Stopping. */

static bool streaming(const onc_h1_session *h1) {
  return h1->state == ONC_H1_ANSWERING && atomic_load(&h1->exchange->channel.open_ended);
}

static void count(const onc_session *session, onc_drain_counts *counts) {
  const onc_h1_session *h1 = (const onc_h1_session *)session;
  ++*(h1->state == ONC_H1_IDLE ? &counts->idle : streaming(h1) ? &counts->streams : &counts->requests);
}

/* Sends what the socket takes at once, and ends so that the client can tell if that was not all. */
static void truncate_response(onc_h1_session *h1) {
  onc_connection *connection = connection_of(h1);
  if (h1->state == ONC_H1_ANSWERING) onc_h1_output_collect(&h1->output, connection, h1->exchange, false);
  bool whole = h1->output.ending == ONC_END_COMPLETE && onc_connection_flushed(connection);
  if (h1->state == ONC_H1_ANSWERING && h1->output.encoder.close_delimited && !whole)
    onc_connection_reset(connection);
  onc_connection_close(connection);
}

static void cut_off(onc_session *session, onc_time before, bool streams, onc_buffer *titles) {
  onc_h1_session *h1 = onc_h1_of(session);
  if (onc_request_is_cut_off(h1->exchange, before, streams, titles)) truncate_response(h1);
}

/* What the connection and the exchange call. */

static onc_exchange *exchange_of(onc_session *session) { return onc_h1_of(session)->exchange; }

static void refuse_session(onc_session *session, onc_refusal refusal) { refuse(onc_h1_of(session), refusal); }

static void refuse_stream(onc_stream *stream, onc_refusal refusal) {
  refuse(onc_h1_of_stream(stream), refusal);
}

static void reset_stream(onc_stream *stream) { truncate_response(onc_h1_of_stream(stream)); }

static int socket_of_stream(onc_stream *stream) { return connection_of(onc_h1_of_stream(stream))->watch.fd; }

/* An interim response may have filled the socket before there was a deadline for writing. */
static void respond(onc_stream *stream) {
  onc_h1_session *h1 = onc_h1_of_stream(stream);
  if (!onc_connection_flushed(connection_of(h1))) onc_connection_send(connection_of(h1), (onc_slice){0});
  transmit(&h1->session);
}

onc_h1_session *onc_h1_open(onc_reactor *reactor, int fd, const onc_peer *peer, onc_tls_context *tls) {
  static const onc_protocol protocol = {.receive = receive,
                                        .end_of_input = end_of_input,
                                        .sent = transmit,
                                        .end = end,
                                        .count = count,
                                        .half_close = half_close,
                                        .time_out = time_out,
                                        .refuse = refuse_session,
                                        .cut_off = cut_off,
                                        .exchange = exchange_of};
  static const onc_stream_ops stream_ops = {respond, refuse_stream, reset_stream, socket_of_stream};
  onc_h1_session *h1 = malloc(sizeof *h1);
  if (h1) *h1 = (onc_h1_session){.session.protocol = &protocol, .stream.ops = &stream_ops};
  return onc_connection_open(reactor, fd, peer, tls, h1 ? &h1->session : NULL) ? h1 : NULL;
}
