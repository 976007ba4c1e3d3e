#include "engine/hand_off.h"

#include <errno.h>

#include "engine/hand_off_label.h"
#include "engine/listener.h"
#include "engine/receive.h"
#include "io/descriptor.h"
#include "io/passing.h"

/* A request that has waited so long is not in a queue that flows. Also how often the scoreboard is reread. */
#define PATIENCE ONC_MILLISECOND
/* How long a busy worker leaves a message to the vacant one that it was meant for. */
#define COURTESY (5 * ONC_MILLISECOND)
#define MOST_HOPS 6
#define MESSAGES_PER_TURN 64

/* The request as a client might have sent it. A chunked body has become one chunk. */
static void restate(onc_buffer *message, const onc_exchange *exchange) {
  onc_slice body = onc_buffer_slice(&exchange->body.memory);
  bool has_chunk = exchange->request.chunked && body.len > 0;
  onc_buffer_append(message, (onc_slice){exchange->head, exchange->request.head_len});
  if (has_chunk) onc_buffer_printf(message, "%zx\r\n", body.len);
  onc_buffer_append(message, body);
  if (has_chunk) ONC_APPEND(message, "\r\n");
  if (exchange->request.chunked) ONC_APPEND(message, ONC_LAST_CHUNK);
}

static bool fits_in_a_message(const onc_connection *connection) {
  const onc_exchange *exchange = connection->exchange;
  uint64_t len = sizeof(onc_label) + connection->input.len;
  if (exchange)
    len += exchange->request.head_len + exchange->body.len + sizeof("ffff\r\n\r\n" ONC_LAST_CHUNK);
  return len <= sizeof connection->engine->scratch;
}

static bool send_away(onc_connection *connection) {
  onc_engine *engine = connection->engine;
  const onc_exchange *exchange = connection->exchange;
  onc_label label;
  memset(&label, 0, sizeof label); /* Its padding is sent too. */
  label.journey.arrived = exchange ? exchange->job.arrived : 0;
  label.retires = connection->retires;
  label.journey.hops = exchange ? exchange->hops + 1 : 0;
  label.journey.body_wait =
      exchange ? (uint32_t)onc_sooner(exchange->body_wait / ONC_MICROSECOND, UINT32_MAX) : 0;
  label.peer = connection->peer;
  label.secure = connection->secure != NULL;
  label.requests = connection->requests - (exchange != NULL);

  onc_buffer message = {0};
  onc_buffer_append(&message, (onc_slice){(const char *)&label, sizeof label});
  if (exchange) restate(&message, exchange);
  onc_buffer_append(&message, onc_buffer_slice(&connection->input));
  bool sent =
      !message.failed && !atomic_load(&engine->board.scores->stopping) &&
      onc_passing_send(engine->board.fds[ONC_BOARD_SENDER], onc_buffer_slice(&message), connection->watch.fd);
  onc_buffer_destroy(&message);
  if (!sent) return false;
  onc_connection_drop_exchange(connection);
  /* Takes the socket out of the poller before this thread next waits, so it never acts on it again. */
  onc_connection_close(connection);
  return true;
}

bool onc_hand_off_idle(onc_connection *connection) {
  if ((connection->secure && connection->peer.heard) || !fits_in_a_message(connection)) {
    onc_connection_wait(connection, ONC_WAIT_LAST_REQUEST);
    return true;
  }
  if (!send_away(connection)) return false;
  connection->engine->hand_off.blocked_since = ONC_NEVER;
  return true;
}

static bool pass_idle(onc_engine *engine, onc_wait wait) {
  ONC_EACH(link, &engine->waits[wait].timers) {
    if (!onc_hand_off_idle(ONC_OWNER(link, onc_connection, timer.link))) return false;
  }
  return true;
}

static void pass_all_idle(onc_engine *engine) {
  if (pass_idle(engine, ONC_WAIT_FIRST_BYTE) && pass_idle(engine, ONC_WAIT_NEXT_REQUEST)) {
    engine->hand_off.blocked_since = ONC_NEVER;
    return;
  }
  engine->hand_off.blocked_since = onc_sooner(engine->hand_off.blocked_since, engine->now);
  engine->hand_off.look_again = engine->now + PATIENCE;
}

/* Each stay is four times the last, or a worker that only looks vacant for a moment, being dead or short of
 * CPU, would use up every hop. */
static bool may_hop(const onc_exchange *exchange) {
  if (exchange->hops == 0) return true;
  return exchange->hops < MOST_HOPS &&
         exchange->engine->now - exchange->queued_here >= PATIENCE << 2 * exchange->hops;
}

static bool movable(const onc_exchange *exchange) {
  const onc_connection *connection = exchange->connection;
  return !connection->secure && !exchange->body.file && may_hop(exchange) &&
         onc_output_empty(&connection->output) && fits_in_a_message(connection);
}

static void balance(onc_engine *engine) {
  onc_dispatcher *dispatcher = &engine->dispatcher;
  if (!engine->settings.hand_off || !onc_dispatcher_backlogged(dispatcher)) return;
  if (atomic_load(&engine->board.scores->slots_used) < 2) return;
  engine->hand_off.look_again = engine->now + PATIENCE;

  /* A long request would step aside at once, but it loses nothing if another worker's GVL is free. */
  onc_obstacle obstacle = onc_dispatcher_obstacle(dispatcher, engine->now);
  onc_time since = engine->now - (obstacle == ONC_LONG_REQUESTS ? 0 : PATIENCE);
  onc_vacancy least = obstacle == ONC_CEILING ? ONC_VACANCY_THREAD : ONC_VACANCY_GVL;
  for (onc_exchange *exchange; (exchange = onc_dispatcher_find_held_up(dispatcher, since, movable));) {
    if (!onc_scoreboard_reserve_vacancy(engine->board.scores, engine->slot, least, engine->now)) return;
    if (!onc_dispatcher_withdraw(dispatcher, exchange)) return;
    if (!send_away(exchange->connection)) {
      onc_dispatcher_restore(dispatcher, exchange);
      return;
    }
    onc_dispatcher_relieve(dispatcher);
    onc_count(&engine->slot->totals.handed_off, 1);
  }
}

/* Leaves -1 in `*fd` if it takes that over. Returns why the connection is lost, or NULL. */
static const char *adopt(onc_engine *engine, int *fd, onc_slice message) {
  onc_label label;
  if (*fd < 0) return "no descriptor came with it. Raise the limit with `ulimit -n`";
  if (!onc_label_read(&label, &message)) return "its message is malformed";
  onc_tls_context *tls = label.secure ? onc_listeners_tls_for(engine, *fd) : NULL;
  /* In the clear, it would skip verification. */
  if (label.secure && !tls) return "this worker has no TLS listener on its port";

  onc_connection *connection = onc_connection_open(engine, *fd, &label.peer, tls);
  *fd = -1;
  if (!connection) return "there is no memory for it";
  connection->retires = label.retires;
  connection->requests = label.requests;
  connection->journey = label.journey;
  onc_receive_carried(connection, message);
  return NULL;
}

/* False if there was nothing to take, or no descriptor free to take it with. */
static bool take(onc_engine *engine) {
  int fd;
  ssize_t len = onc_passing_receive(engine->hand_off.watch.fd, engine->scratch, sizeof engine->scratch, &fd);
  if (len < 0) return false;

  const char *trouble = adopt(engine, &fd, (onc_slice){engine->scratch, (size_t)len});
  if (trouble) onc_engine_notice(engine, "Lost a connection from another worker: %s.", trouble);
  onc_close(&fd);
  atomic_store(&engine->slot->reserved_until, 0);
  return true;
}

static void look_away(onc_engine *engine, bool until_vacant) {
  onc_poller_remove(engine->poller, &engine->hand_off.watch);
  engine->hand_off.until_vacant = until_vacant;
  engine->hand_off.listen_again = engine->now + COURTESY;
}

static bool should_listen(const onc_engine *engine) {
  return !engine->probes && (engine->phase == ONC_SERVING || atomic_load(&engine->board.scores->stopping));
}

static void on_ready(onc_watch *watch, unsigned events) {
  (void)events;
  onc_engine *engine = ONC_OWNER(watch, onc_engine, hand_off.watch);
  if (!onc_scoreboard_most_vacant(engine->board.scores, engine->slot))
    look_away(engine, true);
  else if (!take(engine) && !onc_would_block())
    look_away(engine, false);
}

static void listen_as_needed(onc_engine *engine) {
  onc_hand_off *hand_off = &engine->hand_off;
  if (!should_listen(engine)) {
    onc_poller_remove(engine->poller, &hand_off->watch);
    hand_off->listen_again = ONC_NEVER;
    return;
  }
  if (hand_off->listen_again != ONC_NEVER) {
    bool ends_early =
        hand_off->until_vacant && onc_scoreboard_most_vacant(engine->board.scores, engine->slot);
    if (engine->now < hand_off->listen_again && !ends_early) return;
    /* Nobody better has come for them, and in a queue they can at least time out or move again. */
    if (engine->now >= hand_off->listen_again)
      for (int i = 0; i < MESSAGES_PER_TURN && take(engine); i++) continue;
    hand_off->listen_again = ONC_NEVER;
  }
  if (!onc_poller_set(engine->poller, &hand_off->watch, ONC_READABLE)) look_away(engine, false);
}

bool onc_hand_off_init(onc_engine *engine) {
  engine->hand_off = (onc_hand_off){.watch = {.ready = on_ready, .fd = engine->board.fds[ONC_BOARD_RECEIVER]},
                                    .listen_again = ONC_NEVER,
                                    .look_again = ONC_NEVER,
                                    .blocked_since = ONC_NEVER};
  return engine->probes || onc_poller_set(engine->poller, &engine->hand_off.watch, ONC_READABLE);
}

void onc_hand_off_advance(onc_engine *engine) {
  engine->hand_off.look_again = ONC_NEVER;
  if (engine->phase == ONC_HALTING) return;
  listen_as_needed(engine);
  if (engine->phase == ONC_RETIRING) pass_all_idle(engine);
  if (engine->phase <= ONC_RETIRING) balance(engine);
}

bool onc_hand_off_pending(onc_engine *engine) {
  if (engine->phase == ONC_HALTING || !should_listen(engine)) return false;
  if (!onc_passing_pending(engine->hand_off.watch.fd)) return false;
  /* The scoreboard wakes nobody, so the I/O thread may have slept through the start of a full stop. */
  onc_alarm_set(&engine->alarm, 0);
  return true;
}

bool onc_hand_off_backlog(const onc_board *board, int listener, bool secure) {
  int sender = board->fds[ONC_BOARD_SENDER];
  if (!onc_configure(listener)) return false;
  onc_socket_ignore_new_clients(listener);
  while (onc_passing_has_room(sender)) {
    onc_label label;
    memset(&label, 0, sizeof label); /* Its age is unknown, so the connection ends with its first response. */
    label.secure = secure;
    int fd = onc_socket_accept(listener, &label.peer);
    if (fd < 0 && onc_socket_lost_one_client(errno)) continue;
    if (fd < 0) return onc_would_block() || errno == EINVAL; /* EINVAL: it has never listened. */
    bool sent = onc_passing_send(sender, (onc_slice){(const char *)&label, sizeof label}, fd);
    onc_close(&fd);
    if (!sent) return false;
  }
  return false;
}
