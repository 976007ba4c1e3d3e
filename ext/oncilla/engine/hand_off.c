#include "engine/hand_off.h"

#include <errno.h>

#include "connection/h1_migration.h"
#include "handlers/response_cache.h"
#include "io/descriptor.h"
#include "io/fd_passing.h"

/* A request that has waited so long is not in a queue that flows. Also how often the scoreboard is reread. */
#define RECHECK ONC_MILLISECOND
/* How long a busy worker leaves a message to the free one that it was meant for. */
#define BACK_OFF (5 * ONC_MILLISECOND)
#define MOST_HOPS 6
#define MESSAGES_PER_TURN 64

static onc_context *context_of(const onc_hand_off *hand_off) { return hand_off->reactor->context; }

static bool server_stopping(const onc_context *context) {
  return atomic_load(&context->shared.scores->stopping);
}

/* Sending. */

static bool send_away(onc_h1_session *h1) {
  const onc_connection *connection = h1->session.connection;
  const onc_context *context = connection->reactor->context;
  onc_buffer message = {0};
  onc_h1_save(h1, &message);
  bool sent = !message.failed && !server_stopping(context) &&
              onc_fd_passing_send(context->shared.fds[ONC_SHARED_SENDER], onc_buffer_slice(&message),
                                  connection->watch.fd);
  onc_buffer_destroy(&message);
  if (sent) onc_h1_migrated(h1);
  return sent;
}

/* False if the connection has to stay for now. One that can never move gets a last chance to bring a request.
 */
static bool pass_idle(onc_hand_off *hand_off, onc_connection *connection) {
  onc_h1_session *h1 = onc_h1_of(connection->session);
  if (!onc_h1_can_migrate(h1)) {
    onc_connection_wait(connection, ONC_WAIT_LAST_REQUEST);
    return true;
  }
  if (!send_away(h1)) return false;
  hand_off->blocked_since = ONC_NEVER;
  return true;
}

static void on_idle(void *argument, onc_connection *connection) {
  if (connection->reactor->phase == ONC_RETIRING) pass_idle(argument, connection);
}

static bool pass_waiting_for(onc_hand_off *hand_off, onc_wait wait) {
  ONC_EACH(link, &hand_off->reactor->waits[wait].timers) {
    if (!pass_idle(hand_off, ONC_OWNER(link, onc_connection, timer.link))) return false;
  }
  return true;
}

/* Retiring becomes draining when nobody takes the connections. */
static onc_time pass_all_idle(onc_hand_off *hand_off) {
  onc_reactor *reactor = hand_off->reactor;
  bool passed =
      pass_waiting_for(hand_off, ONC_WAIT_FIRST_BYTE) && pass_waiting_for(hand_off, ONC_WAIT_NEXT_REQUEST);
  hand_off->blocked_since = passed ? ONC_NEVER : onc_sooner(hand_off->blocked_since, reactor->now);
  if (server_stopping(reactor->context) ||
      reactor->now - hand_off->blocked_since > reactor->context->settings.idle_shutdown_grace)
    onc_reactor_order(reactor, ONC_DRAINING);
  return passed ? ONC_NEVER : reactor->now + RECHECK;
}

/* Each stay is four times the last, or a worker that only looks free for a moment, being dead or short of
 * CPU, would use up every hop. */
static bool movable(const onc_exchange *exchange) {
  if (exchange->request.http2) return false;
  const onc_h1_session *h1 = onc_h1_of_stream(exchange->stream);
  uint32_t hops = exchange->arrival.hops;
  onc_time stay = h1->session.connection->reactor->now - exchange->arrival.queued_here;
  return (hops == 0 || (hops < MOST_HOPS && stay >= RECHECK << 2 * hops)) && !onc_is_awaited(exchange) &&
         onc_h1_can_migrate(h1);
}

bool onc_hand_off_pass(onc_hand_off *hand_off, onc_exchange *exchange) {
  onc_h1_session *h1 = onc_h1_of_stream(exchange->stream);
  if (!onc_h1_can_migrate(h1) || !send_away(h1)) return false;
  onc_count(&context_of(hand_off)->slot->totals.handed_off, 1);
  return true;
}

static void pass_held_up(onc_hand_off *hand_off) {
  onc_dispatcher *dispatcher = hand_off->dispatcher;
  onc_context *context = context_of(hand_off);
  onc_time now = hand_off->reactor->now;
  /* A long request would step aside at once, but it loses nothing if another worker's GVL is free. */
  onc_obstacle obstacle = onc_dispatcher_obstacle(dispatcher, now);
  onc_time since = now - (obstacle == ONC_LONG_REQUESTS ? 0 : RECHECK);
  onc_capacity least = obstacle == ONC_CEILING ? ONC_CAPACITY_THREAD : ONC_CAPACITY_GVL;
  for (onc_exchange *exchange; (exchange = onc_dispatcher_find_held_up(dispatcher, since, movable));) {
    if (!onc_scoreboard_reserve_capacity(context->shared.scores, context->slot, least, now)) return;
    if (!onc_dispatcher_withdraw(dispatcher, exchange)) return;
    if (!onc_hand_off_pass(hand_off, exchange)) {
      onc_dispatcher_restore(dispatcher, exchange);
      return;
    }
    onc_dispatcher_relieve(dispatcher);
  }
}

static onc_time balance(onc_hand_off *hand_off) {
  onc_context *context = context_of(hand_off);
  if (!context->settings.hand_off || !onc_slot_backlogged(context->slot) ||
      atomic_load(&context->shared.scores->slots_used) < 2)
    return ONC_NEVER;
  pass_held_up(hand_off);
  return hand_off->reactor->now + RECHECK;
}

/* Receiving. */

/* Leaves -1 in `*fd` if it takes that over. Returns why the connection is lost, or NULL. */
static const char *adopt(onc_hand_off *hand_off, int *fd, onc_slice message) {
  onc_hand_off_header header;
  if (*fd < 0) return "no descriptor came with it. Raise the limit with `ulimit -n`";
  if (!onc_hand_off_header_read(&header, &message)) return "its message is malformed";
  onc_tls_context *tls = header.secure ? onc_listeners_tls_for(hand_off->listeners, *fd) : NULL;
  /* In the clear, it would skip verification. */
  if (header.secure && !tls) return "this worker has no TLS listener on its port";

  bool restored = onc_h1_restore(hand_off->reactor, *fd, &header, tls, message);
  *fd = -1;
  return restored ? NULL : "there is no memory for it";
}

/* False if there was nothing to take, or no descriptor free to take it with. */
static bool take(onc_hand_off *hand_off) {
  onc_reactor *reactor = hand_off->reactor;
  int fd;
  ssize_t len = onc_fd_passing_receive(hand_off->watch.fd, reactor->incoming, sizeof reactor->incoming, &fd);
  if (len < 0) return false;

  const char *trouble = adopt(hand_off, &fd, (onc_slice){reactor->incoming, (size_t)len});
  if (trouble) onc_warn(&reactor->context->notices, "Lost a connection from another worker: %s.", trouble);
  onc_close(&fd);
  atomic_store(&reactor->context->slot->reserved_until, 0);
  return true;
}

static void back_off(onc_hand_off *hand_off, bool until_free) {
  onc_poller_remove(hand_off->reactor->poller, &hand_off->watch);
  hand_off->until_free = until_free;
  hand_off->listen_again = hand_off->reactor->now + BACK_OFF;
}

static bool should_listen(const onc_hand_off *hand_off) {
  onc_phase phase = hand_off->reactor->phase;
  return (phase == ONC_SERVING && !hand_off->defers_streams) ||
         (phase != ONC_HALTING && server_stopping(context_of(hand_off)));
}

static bool has_most_capacity(const onc_hand_off *hand_off) {
  return onc_scoreboard_has_most_capacity(context_of(hand_off)->shared.scores, context_of(hand_off)->slot);
}

static void on_ready(onc_watch *watch, unsigned events) {
  (void)events;
  onc_hand_off *hand_off = ONC_OWNER(watch, onc_hand_off, watch);
  if (!should_listen(hand_off)) return;
  if (!has_most_capacity(hand_off))
    back_off(hand_off, true);
  else if (!take(hand_off) && !onc_would_block())
    back_off(hand_off, false);
}

static void listen_as_needed(onc_hand_off *hand_off) {
  onc_reactor *reactor = hand_off->reactor;
  if (!should_listen(hand_off)) {
    onc_poller_remove(reactor->poller, &hand_off->watch);
    hand_off->listen_again = ONC_NEVER;
    return;
  }
  if (reactor->now >= hand_off->listen_again) {
    /* Nobody better has come for them, and in a queue they can at least time out or move again. */
    for (int i = 0; i < MESSAGES_PER_TURN && take(hand_off); i++) continue;
  } else if (hand_off->listen_again != ONC_NEVER && !(hand_off->until_free && has_most_capacity(hand_off))) {
    return;
  }
  hand_off->listen_again = ONC_NEVER;
  if (!onc_poller_set(reactor->poller, &hand_off->watch, ONC_READABLE)) back_off(hand_off, false);
}

bool onc_hand_off_init(onc_hand_off *hand_off, onc_listeners *listeners, onc_dispatcher *dispatcher) {
  onc_reactor *reactor = listeners->reactor;
  *hand_off =
      (onc_hand_off){.reactor = reactor,
                     .listeners = listeners,
                     .dispatcher = dispatcher,
                     .watch = {.ready = on_ready, .fd = reactor->context->shared.fds[ONC_SHARED_RECEIVER]},
                     .listen_again = ONC_NEVER,
                     .blocked_since = ONC_NEVER};
  reactor->on_idle = on_idle;
  reactor->on_idle_argument = hand_off;
  return onc_poller_set(reactor->poller, &hand_off->watch, ONC_READABLE);
}

onc_time onc_hand_off_advance(onc_hand_off *hand_off) {
  onc_phase phase = hand_off->reactor->phase;
  listen_as_needed(hand_off);
  onc_time due = phase == ONC_RETIRING ? pass_all_idle(hand_off) : ONC_NEVER;
  if (phase <= ONC_RETIRING) due = onc_sooner(due, balance(hand_off));
  return onc_sooner(due, hand_off->listen_again);
}

bool onc_hand_off_pending(onc_hand_off *hand_off) {
  if (!should_listen(hand_off) || !onc_fd_passing_pending(hand_off->watch.fd)) return false;
  /* The scoreboard wakes nobody, so the I/O thread may have slept through the start of a full stop. */
  onc_wakeup_set(&context_of(hand_off)->wakeup, 0);
  return true;
}

bool onc_hand_off_backlog(const onc_shared_state *shared, int listener, bool secure) {
  int sender = shared->fds[ONC_SHARED_SENDER];
  if (!onc_configure(listener)) return false;
  onc_socket_ignore_new_clients(listener);
  while (onc_fd_passing_has_room(sender)) {
    onc_hand_off_header header;
    memset(&header, 0,
           sizeof header); /* Its age is unknown, so the connection ends with its first response. */
    header.secure = secure;
    int fd = onc_socket_accept(listener, &header.peer);
    if (fd < 0 && onc_socket_lost_one_client(errno)) continue;
    if (fd < 0) return onc_would_block() || errno == EINVAL; /* EINVAL: it has never listened. */
    bool sent = onc_fd_passing_send(sender, (onc_slice){(const char *)&header, sizeof header}, fd);
    onc_close(&fd);
    if (!sent) return false;
  }
  return false;
}

bool onc_hand_off_local(const onc_shared_state *shared, int fd) {
  onc_hand_off_header header;
  memset(&header, 0, sizeof header);
  memcpy(header.peer.address, "127.0.0.1", sizeof "127.0.0.1");
  header.peer.over_unix = header.peer.preamble_done = true;
  return onc_configure(fd) && onc_fd_passing_send(shared->fds[ONC_SHARED_SENDER],
                                                  (onc_slice){(const char *)&header, sizeof header}, fd);
}
