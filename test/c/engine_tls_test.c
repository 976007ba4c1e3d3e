/* TLS connections, their tunnels and their drain, across the engine's threads. */
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"
#include "support/identity.h"
#include "support/random.h"
#include "support/rig.h"

enum { CLIENTS = 3, ROUNDS = 12, LARGEST = 200 * 1024 };

static SSL_CTX *client_context;
static char payload[LARGEST];

static void send_payload(onc_exchange *exchange, size_t len) {
  rig_begin(exchange, len);
  rig_write(exchange, (onc_slice){payload, len});
  onc_writer_end(exchange);
}

/* Greets the client on its socket, and then sends back what it gets. */
static void tunnel(onc_exchange *exchange) {
  if (onc_writer_hijack(exchange) != ONC_WRITER_DONE) return;
  int fd = exchange->hijack.fd;
  fcntl(fd, F_SETFL, 0);
  rig_send(fd, ONC_LITERAL("\r\n\r\n"));
  char bytes[4096];
  for (ssize_t count; (count = recv(fd, bytes, sizeof bytes, 0)) > 0;)
    rig_send(fd, (onc_slice){bytes, (size_t)count});
}

static void stream(onc_exchange *exchange) {
  rig_begin(exchange, ONC_LENGTH_UNKNOWN);
  while (rig_write(exchange, (onc_slice){payload, 8192})) continue;
  onc_writer_abort(exchange);
}

static void app(onc_exchange *exchange) {
  onc_slice path = onc_span_in(exchange->head, exchange->request.path);
  if (ONC_SPELLS(path, "/tunnel"))
    tunnel(exchange);
  else if (ONC_SPELLS(path, "/stream"))
    stream(exchange);
  else
    send_payload(exchange, strtoul(path.bytes + 1, NULL, 10));
}

static void start(rig *server, onc_settings settings) {
  signal(SIGPIPE, SIG_IGN); /* OpenSSL's client writes to its socket itself. */
  for (size_t i = 0; i < sizeof payload; i++) payload[i] = (char)(i % 251);
  client_context = SSL_CTX_new(TLS_client_method());
  onc_tls_context *context = identity_context();
  CHECK(context != NULL);
  rig_open(server, &settings, NULL, context);
  onc_tls_context_release(context);
  rig_run(server, app);
}

static void stop(rig *server) {
  onc_context *context = onc_context_retain(server->context);
  rig_stop(server);
  CHECK_EQ(context->outputs.memory.used + context->outputs.disk.used, 0);
  CHECK_EQ(context->references, 1);
  onc_context_release(context);
  SSL_CTX_free(client_context);
}

static SSL *connect_to(const rig *server) {
  SSL *client = SSL_new(client_context);
  SSL_set_fd(client, rig_connect(server));
  CHECK_EQ(SSL_connect(client), 1);
  return client;
}

static void leave(SSL *client) {
  onc_socket_discard(SSL_get_fd(client));
  close(SSL_get_fd(client));
  SSL_free(client);
}

static void ask(SSL *client, const char *path) {
  char request[100];
  CHECK(SSL_write(client, request,
                  snprintf(request, sizeof request, "GET /%s HTTP/1.1\r\nHost: a\r\n\r\n", path)) > 0);
}

static bool skip_head(SSL *client) {
  char byte;
  for (uint32_t last = 0; SSL_read(client, &byte, 1) == 1;)
    if ((last = last << 8 | (unsigned char)byte) == 0x0d0a0d0a) return true;
  return false;
}

static bool reads_payload(SSL *client, size_t len) {
  char bytes[16 * 1024];
  for (size_t done = 0, count; done < len; done += count)
    if (!SSL_read_ex(client, bytes, len - done < sizeof bytes ? len - done : sizeof bytes, &count) ||
        memcmp(bytes, payload + done, count) != 0)
      return false;
  return true;
}

static bool downloads(SSL *client, size_t len) {
  char path[24];
  snprintf(path, sizeof path, "%zu", len);
  ask(client, path);
  return skip_head(client) && reads_payload(client, len);
}

static bool echoes(SSL *client, size_t len) {
  return SSL_write(client, payload, (int)len) > 0 && reads_payload(client, len);
}

/* Reads to the end, and returns whether that was TLS's own. */
static bool ends_cleanly(SSL *client) {
  char bytes[16 * 1024];
  int count;
  ERR_clear_error();
  while ((count = SSL_read(client, bytes, sizeof bytes)) > 0) continue;
  return SSL_get_error(client, count) == SSL_ERROR_ZERO_RETURN;
}

typedef struct {
  const rig *server;
  test_random random;
} visitor;

/* Each connection ends in a tunnel or a stream, which the client leaves at some stage. */
static void *converse(void *argument) {
  visitor *self = argument;
  for (int round = 0; round < ROUNDS; round++) {
    SSL *client = connect_to(self->server);
    CHECK(downloads(client, random_below(&self->random, LARGEST)));
    bool tunnels = !random_one_in(&self->random, 3);
    ask(client, tunnels ? "tunnel" : "stream");
    if (!random_one_in(&self->random, 3) && CHECK(skip_head(client)) && tunnels) {
      CHECK(echoes(client, 1 + random_below(&self->random, 32 * 1024)));
      if (random_one_in(&self->random, 2)) CHECK(SSL_shutdown(client) == 0 && ends_cleanly(client));
    }
    leave(client);
  }
  return NULL;
}

TEST(downloads_tunnels_and_streams_survive_clients_that_leave) {
  rig server;
  start(&server, rig_settings(rig_poller()));
  pthread_t threads[CLIENTS];
  visitor visitors[CLIENTS];
  for (size_t i = 0; i < CLIENTS; i++) {
    visitors[i] = (visitor){&server, random_seeded(i)};
    pthread_create(&threads[i], NULL, converse, &visitors[i]);
  }
  for (size_t i = 0; i < CLIENTS; i++) pthread_join(threads[i], NULL);
  stop(&server);
}

static bool comes_down_to_streams(onc_engine *engine, size_t streams) {
  for (onc_time deadline = onc_now() + 20 * ONC_SECOND; onc_now() < deadline; usleep(200)) {
    onc_drain_counts counts = onc_engine_drain_counts(engine);
    if (counts.requests + counts.idle == 0 && counts.streams == streams) return true;
  }
  return false;
}

TEST(a_drain_gives_a_last_response_then_severs_streams_and_ends_tunnels) {
  onc_settings settings = rig_settings(rig_poller());
  settings.idle_shutdown_grace = 60 * ONC_SECOND;
  rig server;
  start(&server, settings);
  SSL *idle = connect_to(&server), *streaming = connect_to(&server), *tunneling = connect_to(&server);
  ask(streaming, "stream");
  ask(tunneling, "tunnel");
  CHECK(skip_head(streaming) && skip_head(tunneling));

  onc_engine_retire(server.engine);
  CHECK(downloads(idle, LARGEST) && ends_cleanly(idle));
  leave(idle);
  /* A tunnel counts for its connection, and for the thread that has stayed with it. */
  CHECK(comes_down_to_streams(server.engine, 3));
  onc_engine_close_streams(server.engine);
  CHECK(!ends_cleanly(streaming));
  leave(streaming);
  CHECK(comes_down_to_streams(server.engine, 2));

  CHECK(echoes(tunneling, 100));
  onc_engine_halt(server.engine);
  CHECK(!ends_cleanly(tunneling));
  leave(tunneling);
  stop(&server);
}
