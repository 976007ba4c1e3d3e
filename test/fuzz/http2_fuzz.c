/* An HTTP/2 session of a real engine, whose I/O thread and app this plays. Whatever the frames, and however
 * the session ends, no request, alarm or part of a budget is left.
 *
 * Input: a digit for the size of each read, a digit for when time jumps, and what follows the client's
 * preface. */
#include <sys/socket.h>
#include <unistd.h>

#include "connection/h1_session.h"
#include "engine/engine.h"
#include "exchange/response_writer.h"
#include "http2/h2_state.h"
#include "io/descriptor.h"
#include "support/fuzz.h"

#define TIMEOUT (10 * ONC_SECOND)

static onc_context *context;
static onc_reactor *reactor;
static onc_dispatcher *dispatcher;

static void create_engine(void) {
  onc_settings settings = {.http2 = true,
                           .http2_stream_limit = 5,
                           .http2_window = 65535,
                           .http2_head_limit = 400,
                           .http2_frame_limit = 30,
                           .http2_thread_limit = 2,
                           .enable_keep_alives = true,
                           .max_keep_alive = 8,
                           .queue_limit = 2,
                           .spool_threshold = 1 << 20,
                           .spool_memory_limit = 1 << 20,
                           .stream_buffer_limit = 1 << 20,
                           .head_memory_limit = 1 << 20,
                           .first_data_timeout = TIMEOUT,
                           .body_timeout = TIMEOUT,
                           .write_timeout = TIMEOUT,
                           .persistent_timeout = TIMEOUT,
                           .stream_heartbeat = TIMEOUT,
                           .queue_timeout = TIMEOUT,
                           .idle_shutdown_grace = TIMEOUT,
                           .linger_timeout = TIMEOUT,
                           .request_timeout = ONC_NEVER,
                           .connection_age_limit = ONC_NEVER,
                           .limits = {.target = 100, .head = 500, .fields = 10, .body = 100},
                           .policy.max_threads = 1,
                           .spool_dir = "",
                           .health_paths = "",
                           .long_poll_paths = "/poll\n",
                           .secret_words = "",
                           .http1_paths = "/old\n",
                           .poller = &onc_poll_backend};
  static onc_engine *engine;
  int notices[2];
  onc_shared_state shared;
  REQUIRE(onc_pipe(notices) && onc_shared_state_create(&shared));
  engine = onc_engine_create(&settings, notices[1], &shared, onc_scoreboard_claim(shared.scores));
  REQUIRE(engine);
  context = engine->context;
  reactor = &engine->loop.reactor;
  dispatcher = engine->loop.worker->dispatcher;
  onc_shared_state_destroy(&shared);
}

/* By the length of its path, it is answered, left open, broken off or left to wait. */
static void answer(onc_exchange *exchange) {
  uint32_t kind = exchange->request.path.len % 4;
  onc_slice fields = onc_exchange_fields(exchange), name, value;
  while (onc_next_field(&fields, &name, &value))
    REQUIRE(onc_all(name, ONC_CHAR_TOKEN) && onc_all(value, ONC_CHAR_VALUE));
  REQUIRE(!exchange->request.has_length || exchange->request.content_length == exchange->body.len);
  if (kind == 0 || exchange->handler->streams == NULL || !onc_dispatcher_withdraw(dispatcher, exchange))
    return;
  onc_slice body = ONC_LITERAL("data: 1\n\n");
  onc_writer_hint(exchange, ONC_LITERAL("link: </a>\r\n"));
  onc_writer_begin(exchange, 200);
  onc_writer_add_field(exchange, ONC_LITERAL("Content-Type"), ONC_LITERAL("text/event-stream"));
  onc_writer_end_head(exchange, ONC_LENGTH_UNKNOWN, false);
  onc_writer_write_if_room(exchange, body);
  onc_writer_flush(exchange);
  if (kind == 2) onc_writer_end(exchange);
  if (kind == 3) onc_writer_abort(exchange);
}

static void turn(onc_connection *connection, int client) {
  if (connection->session) {
    ONC_EACH(link, &ONC_OWNER(connection->session, onc_h2_session, session)->streams) {
      onc_h2_stream *stream = ONC_OWNER(link, onc_h2_stream, link);
      if (stream->exchange && stream->state == ONC_H2_ANSWERING) answer(stream->exchange);
    }
  }
  onc_response_queue_begin_batch(&context->responses);
  for (onc_response_channel *channel; (channel = onc_response_queue_next(&context->responses));) {
    onc_stream *stream = ONC_OWNER(channel, onc_exchange, channel)->stream;
    stream->ops->respond(stream);
  }
  onc_connections_expire(reactor);
  onc_connections_flush(reactor);
  char sent[4096];
  while (recv(client, sent, sizeof sent, MSG_DONTWAIT) > 0) continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  if (!context) create_engine();
  onc_slice input = {(const char *)bytes, len};
  size_t piece = (size_t)1 << take_digit(&input), jump = take_digit(&input);
  int ends[2];
  REQUIRE(onc_socket_pair(ends));
  reactor->now = 1000 * ONC_SECOND;
  onc_connection *connection =
      onc_h1_open(reactor, ends[1], &(onc_peer){.address = "192.0.2.7"}, NULL)->session.connection;
  onc_connection_receive(connection, ONC_LITERAL("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"));
  for (size_t turns = 1, after = 0; connection->session && after < 3; turns++) {
    after += input.len == 0;
    onc_connection_receive(connection, onc_slice_take(&input, piece));
    if (jump > 0 && turns % (jump * 3) == 0) reactor->now += TIMEOUT;
    turn(connection, ends[0]);
  }
  onc_connection_close(connection);
  onc_connections_free_closed(reactor);
  close(ends[0]);
  REQUIRE(context->slot->connections == 0 && context->references == 2 && dispatcher->pool.queued == 0);
  REQUIRE(context->uploads.memory.used == 0 && context->outputs.memory.used == 0 &&
          reactor->head_memory.used == 0);
  REQUIRE(onc_reactor_deadline(reactor) == ONC_NEVER);
  return 0;
}
