/* Hand-off messages, sent through the real socket to a real engine, whose I/O thread this plays. What the
 * engine adopts it passes on again as the same client, with the same request and the same bytes behind it. No
 * message leaves a descriptor or any of a budget behind.
 *
 * Input: `h` or `f` for a sound header of a client that has been heard or is fresh, and then the bytes. Or
 * anything else, and then bytes that are laid over a sound header and run on past it. */
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connection/h1_session.h"
#include "engine/engine.h"
#include "io/descriptor.h"
#include "io/fd_passing.h"
#include "support/fuzz.h"
#include "support/reading.h"

#define START (1000 * ONC_SECOND)
#define MOST_HOPS 6

static onc_engine *engine;
static onc_context *context;
static onc_reactor *reactor;
static onc_hand_off *hand_off;
static onc_slot *neighbour;
static int notices[2];

/* Timeouts that are off are the longest, and so the likeliest to overflow. */
static void create_engine(void) {
  onc_settings settings = {.hand_off = true,
                           .proxy_protocol = true,
                           .enable_keep_alives = true,
                           .max_keep_alive = 100,
                           .queue_limit = 1,
                           .spool_threshold = 1 << 20,
                           .spool_memory_limit = 1 << 20,
                           .queue_timeout = ONC_NEVER,
                           .request_timeout = ONC_NEVER,
                           .limits = {.target = 100, .head = 300, .fields = 10, .body = 300},
                           .policy.max_threads = 1,
                           .spool_dir = "",
                           .health_paths = "/up\n",
                           .long_poll_paths = "/poll\n",
                           .secret_words = "",
                           .http1_paths = "",
                           .poller = &onc_poll_backend};
  onc_shared_state shared;
  REQUIRE(onc_pipe(notices) && onc_shared_state_create(&shared));
  engine = onc_engine_create(&settings, notices[1], &shared, onc_scoreboard_claim(shared.scores));
  REQUIRE(engine);
  context = engine->context;
  reactor = &engine->loop.reactor;
  hand_off = &engine->loop.worker->hand_off;
  onc_shared_state_destroy(&shared);
  neighbour = &context->shared.scores->slots[onc_scoreboard_claim(context->shared.scores)];
  neighbour->state = ONC_SLOT_SERVING;
  neighbour->capacity = ONC_CAPACITY_GVL;
}

/* Returns whether the header is sure to be sound. */
static bool compose(onc_buffer *message, onc_slice input) {
  uint8_t kind = take_byte(&input);
  onc_hand_off_header header;
  memset(&header, 0, sizeof header);
  header.retires = 2 * START;
  header.peer = (onc_peer){.address = "192.0.2.7", .preamble_done = kind != 'f'};
  onc_buffer_append(message, (onc_slice){(const char *)&header, sizeof header});
  bool sound = kind == 'h' || kind == 'f';
  if (!sound && input.len < sizeof header) message->len = input.len;
  for (size_t i = 0; !sound && i < message->len; i++) message->bytes[i] ^= (char)(take_byte(&input) ^ '.');
  onc_buffer_append(message, input);
  return sound;
}

static ino_t identity(int fd) {
  struct stat status;
  REQUIRE(fstat(fd, &status) == 0);
  return status.st_ino;
}

/* Returns NULL if the engine turned the message down, which it must say. */
static onc_connection *deliver(onc_slice message, int fd) {
  REQUIRE(onc_fd_passing_send(context->shared.fds[ONC_SHARED_SENDER], message, fd));
  close(fd);
  reactor->now = START;
  context->slot->capacity = ONC_CAPACITY_GVL;
  hand_off->watch.ready(&hand_off->watch, ONC_READABLE);
  if (!onc_list_empty(&reactor->connections))
    return ONC_OWNER(reactor->connections.next, onc_connection, link);
  char line[512];
  REQUIRE(read(notices[0], line, sizeof line) > 0);
  return NULL;
}

static void check_header(const onc_hand_off_header *sent, const onc_hand_off_header *given,
                         bool with_request) {
  REQUIRE(strcmp(sent->peer.address, given->peer.address) == 0);
  REQUIRE(sent->peer.preamble_done == given->peer.preamble_done &&
          sent->peer.over_unix == given->peer.over_unix);
  REQUIRE(sent->retires == given->retires && !sent->secure);
  REQUIRE(sent->requests == given->requests ||
          given->retires <= START); /* Past its age, it is not counted. */
  REQUIRE(sent->history.hops == (with_request ? given->history.hops + 1 : 0));
  if (with_request)
    REQUIRE(sent->history.arrived == (given->history.hops > 0 ? given->history.arrived : START));
}

/* Gives the engine every reason to pass the connection on. Returns the bytes that it sends. */
static onc_slice take_back(onc_connection *connection, const onc_hand_off_header *given, ino_t socket) {
  static char room[sizeof reactor->incoming];
  bool with_request = onc_h1_of(connection->session)->exchange;
  reactor->now = START + 10 * ONC_SECOND;
  neighbour->reserved_until = 0;
  reactor->phase = with_request ? ONC_SERVING : ONC_RETIRING;
  onc_hand_off_advance(hand_off);
  reactor->phase = ONC_SERVING;
  REQUIRE(connection->state == ONC_CLOSED);

  int fd;
  ssize_t len = onc_fd_passing_receive(context->shared.fds[ONC_SHARED_RECEIVER], room, sizeof room, &fd);
  REQUIRE(len > 0 && identity(fd) == socket);
  close(fd);
  onc_slice bytes = {room, (size_t)len};
  onc_hand_off_header sent;
  REQUIRE(onc_hand_off_header_read(&sent, &bytes));
  check_header(&sent, given, with_request);
  return bytes;
}

static void check_request(onc_connection *connection, const onc_hand_off_header *given, onc_slice bytes,
                          ino_t socket) {
  const onc_limits *limits = &context->settings.limits;
  reading before = read_request(&(onc_parser){0}, limits, &bytes, AT_ONCE);
  bool refused = connection->state != ONC_OPEN,
       whole = !refused && onc_h1_of(connection->session)->state == ONC_H1_ANSWERING;
  REQUIRE(whole == (before.outcome == ONC_PARSE_END));
  REQUIRE(refused == (before.outcome == ONC_PARSE_REFUSED));
  bool waits = given->history.hops == 0 || given->history.arrived <= START;
  if (whole && given->history.hops < MOST_HOPS && waits) {
    onc_slice sent = take_back(connection, given, socket);
    reading after = read_request(&(onc_parser){0}, limits, &sent, AT_ONCE);
    require_same_reading(&before, &after);
    REQUIRE(onc_slice_equals(bytes, sent));
    onc_buffer_destroy(&after.body);
  }
  onc_buffer_destroy(&before.body);
}

static void check_adopted(onc_connection *connection, onc_slice message, ino_t socket) {
  onc_hand_off_header given;
  REQUIRE(message.len >= sizeof given);
  memcpy(&given, onc_slice_take(&message, sizeof given).bytes, sizeof given);
  /* It goes into logs and the env as it is. */
  REQUIRE(memchr(connection->peer.address, '\0', sizeof connection->peer.address));
  REQUIRE(strspn(connection->peer.address, "0123456789abcdefABCDEF.:") == strlen(connection->peer.address));
  REQUIRE(!given.secure && identity(connection->watch.fd) == socket);
  if (given.peer.preamble_done)
    check_request(connection, &given, message, socket);
  else if (!connection->peer.preamble_done)
    REQUIRE(onc_slice_equals(take_back(connection, &given, socket), message));
}

/* The client cannot send once every copy of the other end is closed. */
static void check_nothing_is_left(int client) {
  onc_connections_free_closed(reactor);
  REQUIRE(send(client, "", 1, MSG_NOSIGNAL) < 0 && !onc_would_block());
  REQUIRE(context->slot->connections == 0 && context->references == 2 &&
          hand_off->dispatcher->pool.queued == 0);
  REQUIRE(context->uploads.memory.used == 0 && context->outputs.memory.used == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  if (!engine) create_engine();
  onc_buffer message = {0};
  bool sound = compose(&message, (onc_slice){(const char *)bytes, len});
  int ends[2];
  REQUIRE(onc_socket_pair(ends));
  ino_t socket = identity(ends[1]);

  onc_connection *connection = deliver(onc_buffer_slice(&message), ends[1]);
  REQUIRE(connection || !sound);
  if (connection) {
    check_adopted(connection, onc_buffer_slice(&message), socket);
    onc_connection_close(connection);
  }
  check_nothing_is_left(ends[0]);
  close(ends[0]);
  onc_buffer_destroy(&message);
  return 0;
}
