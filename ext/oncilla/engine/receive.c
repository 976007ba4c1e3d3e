#include "engine/receive.h"

#include <sys/socket.h>

#include "engine/probes.h"
#include "engine/secure.h"
#include "engine/transmit.h"
#include "engine/tunnel.h"
#include "http/proxy_header.h"
#include "io/descriptor.h"

/* Smaller pieces of a body are joined, or each tiny chunk of a spooled one would cost a system call. */
#define SMALL_PIECE 4096

static bool receiving(const onc_connection *connection) { return connection->state <= ONC_RECEIVING_BODY; }

static void on_head(onc_connection *connection, onc_slice head, bool body_follows) {
  const onc_request *request = &connection->parser.head.request;
  connection->exchange = onc_exchange_create(connection, request, head);
  if (!connection->exchange || connection->exchange->peer_certificate.failed) {
    onc_connection_refuse(connection, ONC_NO_ROOM);
    return;
  }
  connection->exchange->body.declared = request->content_length;
  connection->state = ONC_RECEIVING_BODY;
  /* RFC 9110 10.1.1: needless once the body is on its way. */
  if (request->expects_continue && !body_follows && (request->chunked || request->content_length > 0)) {
    onc_buffer out = {0};
    ONC_APPEND(&out, "HTTP/1.1 100 Continue\r\n\r\n");
    onc_transmit_bytes(connection, &out);
  }
}

/* Stores and empties `joined`, and then stores `data`. False once it has refused the request. */
static bool store_body(onc_connection *connection, onc_buffer *joined, onc_slice data) {
  onc_upload *body = &connection->exchange->body;
  onc_spool *spool = &connection->engine->uploads;
  bool stored = !joined->failed && onc_upload_append(body, spool, onc_buffer_slice(joined)) &&
                onc_upload_append(body, spool, data);
  joined->len = 0;
  if (!stored) onc_connection_refuse(connection, ONC_NO_ROOM);
  return stored;
}

static void on_body(onc_connection *connection, onc_buffer *joined, onc_slice data) {
  if (connection->exchange->body.file && data.len < SMALL_PIECE)
    onc_buffer_append(joined, data);
  else
    store_body(connection, joined, data);
}

/* Before a request waits, for more bytes or for a thread. False once it has refused the request. */
static bool put_by(onc_connection *connection, onc_buffer *joined, onc_slice unconsumed) {
  if ((joined->len > 0 || joined->failed) && !store_body(connection, joined, (onc_slice){0})) return false;
  if (onc_connection_may_hold(connection, unconsumed.len)) return true;
  onc_connection_refuse(connection, ONC_HEADS_FULL);
  return false;
}

/* RFC 9112 2.2: an empty line after a request is not the start of another. */
static bool starts_a_request(onc_slice bytes) {
  while (bytes.len > 0 && (bytes.bytes[0] == '\r' || bytes.bytes[0] == '\n')) onc_slice_take(&bytes, 1);
  return bytes.len > 0;
}

static void on_end(onc_connection *connection, onc_slice unconsumed) {
  onc_engine *engine = connection->engine;
  onc_exchange *exchange = connection->exchange;
  bool more_follows = starts_a_request(unconsumed);
  connection->requests++;
  exchange->job.arrived = connection->journey.hops > 0 ? connection->journey.arrived : engine->now;
  exchange->hops = connection->journey.hops;
  exchange->body_wait = exchange->hops > 0 ? connection->journey.body_wait * ONC_MICROSECOND
                                           : engine->now - exchange->head_received;
  exchange->queued_here = engine->now;
  connection->journey = (onc_journey){0};
  exchange->pipelined = more_follows;
  exchange->last = (!more_follows && engine->now >= connection->retires) ||
                   !engine->settings.enable_keep_alives ||
                   connection->requests >= engine->settings.max_keep_alive;
  connection->state = ONC_ANSWERING;
  onc_timer_stop(&connection->timer);
  exchange->serial = ++engine->requests;
  (engine->probes ? onc_probe_answer : onc_warden_admit)(connection);
}

/* A head has one deadline for all of it. A body only must not fall silent. */
static void await_more(onc_connection *connection, onc_slice unconsumed) {
  if (connection->state == ONC_RECEIVING_BODY) {
    onc_connection_wait(connection, ONC_WAIT_BODY);
  } else if (connection->state == ONC_IDLE && unconsumed.len > 0) {
    connection->state = ONC_RECEIVING_HEAD;
    onc_connection_wait(connection, ONC_WAIT_HEAD);
  }
}

/* Parses at most one request, and returns what is left of the input. */
static onc_slice parse(onc_connection *connection, onc_slice input) {
  onc_buffer joined = {0};
  for (onc_parse_event event = ONC_PARSE_HEAD; event != ONC_PARSE_MORE && receiving(connection);) {
    onc_slice data;
    event = onc_parse(&connection->parser, &connection->engine->settings.limits, &input, &data);
    switch (event) {
    case ONC_PARSE_HEAD: on_head(connection, data, input.len > 0); break;
    case ONC_PARSE_BODY: on_body(connection, &joined, data); break;
    case ONC_PARSE_REFUSED: onc_connection_refuse(connection, connection->parser.refusal); break;
    case ONC_PARSE_END:
      if (put_by(connection, &joined, input)) on_end(connection, input);
      break;
    case ONC_PARSE_MORE:
      if (put_by(connection, &joined, input)) await_more(connection, input);
    }
  }
  if (joined.capacity > 0) onc_buffer_destroy(&joined);
  return connection->state <= ONC_ANSWERING ? input : (onc_slice){0};
}

/* Most requests arrive whole and are parsed where they were read, so the connection never needs a buffer. */
static void consume(onc_connection *connection, onc_slice fresh) {
  onc_buffer *kept = &connection->input;
  if (kept->len == 0) {
    onc_buffer_append(kept, parse(connection, fresh));
  } else {
    /* Out of the connection meanwhile, since a refusal frees what it finds there. */
    onc_buffer joined = *kept;
    *kept = (onc_buffer){0};
    onc_buffer_append(&joined, fresh);
    onc_slice rest = onc_buffer_slice(&joined);
    if (!joined.failed) rest = parse(connection, rest);
    if (joined.failed || rest.len >= joined.capacity / 2) {
      onc_buffer_consume(&joined, joined.len - rest.len);
      *kept = joined;
    } else { /* A few bytes must not keep the memory of a large head. */
      onc_buffer_append(kept, rest);
      onc_buffer_destroy(&joined);
    }
  }
  onc_connection_recount(connection);
  if (kept->failed) onc_connection_close(connection);
}

static void on_end_of_input(onc_connection *connection) {
  if (connection->state == ONC_TUNNELING) {
    onc_tunnel_carry(connection, (onc_slice){0}, true);
  } else if (receiving(connection) && connection->state != ONC_IDLE) {
    onc_connection_refuse(connection, ONC_CUT_SHORT);
  } else {
    if (connection->state == ONC_IDLE) onc_secure_end(connection);
    onc_connection_close(connection);
  }
}

/* TLS can end while the socket stays open. */
static void heed_tls_end(onc_connection *connection) {
  if (receiving(connection) && connection->secure && connection->secure->peer_ended)
    on_end_of_input(connection);
}

void onc_receive_next(onc_connection *connection) {
  connection->state = ONC_IDLE;
  connection->listening_for = ONC_READABLE;
  onc_connection_wait(connection, ONC_WAIT_NEXT_REQUEST);
  if (connection->engine->phase == ONC_RETIRING) onc_hand_off_idle(connection);
  if (connection->state == ONC_CLOSED) return;
  if (connection->input.len > 0) consume(connection, (onc_slice){0});
  heed_tls_end(connection);
}

void onc_receive_carried(onc_connection *connection, onc_slice bytes) {
  onc_connection_wait(connection, connection->peer.heard ? ONC_WAIT_NEXT_REQUEST : ONC_WAIT_FIRST_BYTE);
  if (connection->peer.heard)
    consume(connection, bytes);
  else
    onc_buffer_append(&connection->input, bytes);
}

/* A client that has closed its side may have left, or may be waiting for its answer. Only time tells. */
static void on_half_close(onc_connection *connection) {
  connection->listening_for = 0;
  atomic_store(&connection->exchange->client_closed, true);
  if (onc_linked(&connection->timer.link)) return; /* The response has begun. */
  onc_timer_start(&connection->timer, &connection->engine->waits[ONC_WAIT_START],
                  connection->exchange->job.arrived);
}

/* Pipelined bytes stay in the kernel until their turn, which holds back a client that never reads. */
static void peek(onc_connection *connection) {
  char byte;
  ssize_t count =
      connection->listening_for == ONC_HANGUP ? 0 : recv(connection->watch.fd, &byte, 1, MSG_PEEK);
  if (count > 0)
    connection->listening_for = ONC_HANGUP;
  else if (count == 0)
    on_half_close(connection);
  else if (!onc_would_block())
    onc_connection_close(connection);
  onc_connection_watch(connection);
}

/* Whoever sent that is not speaking TLS, and would not understand an answer in it. */
static void refuse_in_the_clear(onc_connection *connection, onc_refusal refusal) {
  onc_secure_destroy(connection->secure);
  connection->secure = NULL;
  onc_connection_refuse(connection, refusal);
}

static void on_bytes(onc_connection *connection, onc_slice bytes) {
  if (connection->secure) {
    if (!connection->secure->peer_began && bytes.bytes[0] >= 'A' && bytes.bytes[0] <= 'Z') {
      refuse_in_the_clear(connection, ONC_PLAIN_HTTP);
      return;
    }
    connection->secure->peer_began = true;
    bytes = onc_secure_decrypt(connection, bytes);
    if (connection->state == ONC_TUNNELING)
      onc_tunnel_carry(connection, bytes, connection->secure->peer_ended);
  }
  if (receiving(connection) && bytes.len > 0) consume(connection, bytes);
  heed_tls_end(connection);
}

/* The connection's input holds the start of a PROXY header, if that came in pieces. */
static void on_first_bytes(onc_connection *connection, onc_slice bytes) {
  onc_buffer joined = connection->input;
  connection->input = (onc_buffer){0};
  if (joined.len > 0) {
    onc_buffer_append(&joined, bytes);
    bytes = onc_buffer_slice(&joined);
  }
  onc_proxy_result result = connection->engine->settings.proxy_protocol
                                ? onc_proxy_header_parse(&bytes, connection->peer.address)
                                : ONC_PROXY_DONE;
  if (result == ONC_PROXY_MORE) {
    if (joined.len == 0) onc_buffer_append(&joined, bytes);
    connection->input = joined;
    joined = (onc_buffer){0};
  }
  connection->peer.heard = result != ONC_PROXY_MORE;
  if (joined.failed || connection->input.failed)
    onc_connection_close(connection);
  else if (result == ONC_PROXY_MALFORMED)
    refuse_in_the_clear(connection, ONC_BAD_PROXY_HEADER);
  else if (!onc_connection_may_hold(connection, connection->input.len))
    refuse_in_the_clear(connection, ONC_HEADS_FULL);
  else if (result == ONC_PROXY_DONE && bytes.len > 0)
    on_bytes(connection, bytes);
  onc_connection_recount(connection);
  onc_buffer_destroy(&joined);
}

void onc_receive(onc_connection *connection) {
  if (connection->state == ONC_ANSWERING) {
    peek(connection);
    return;
  }
  char *scratch = connection->engine->scratch;
  ssize_t count = recv(connection->watch.fd, scratch, sizeof connection->engine->scratch, 0);
  if (count == 0)
    on_end_of_input(connection);
  else if (count < 0 && !onc_would_block())
    onc_connection_close(connection);
  else if (count > 0 && (receiving(connection) || connection->state == ONC_TUNNELING))
    (connection->peer.heard ? on_bytes : on_first_bytes)(connection, (onc_slice){scratch, (size_t)count});
}
