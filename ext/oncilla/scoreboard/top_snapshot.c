#include "scoreboard/top_snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "io/descriptor.h"
#include "io/socket.h"

/* Clients are served in turn, so one that does not read is soon dropped. */
#define PATIENCE_MS 1000
/* Out of descriptors, a listener stays readable. */
#define ACCEPT_PAUSE_MS 100
#define LINE_ROOM 512

static bool send_all(int client, onc_slice text) {
  while (text.len > 0) {
    ssize_t sent = onc_socket_send(client, text, false);
    if (sent >= 0)
      text = (onc_slice){text.bytes + sent, text.len - (size_t)sent};
    else if (errno != EAGAIN || poll(&(struct pollfd){.fd = client, .events = POLLOUT}, 1, PATIENCE_MS) == 0)
      return false;
  }
  return true;
}

static bool send_line(int client, const char *line, int len) {
  return len > 0 && len < LINE_ROOM && send_all(client, (onc_slice){line, (size_t)len});
}

static bool send_worker(int client, onc_slot *slot, int number) {
  onc_slot_state state = slot->state;
  if (state == ONC_SLOT_FREE) return true;
  onc_gauges *gauges = &slot->gauges;
  onc_counter *gvl = slot->totals.gvl_microseconds;
  char line[LINE_ROOM];
  int len =
      snprintf(line, sizeof line,
               "{\"kind\":\"worker\",\"slot\":%d,\"index\":%u,\"pid\":%u,\"state\":%d,\"stuck\":%d,"
               "\"saturation\":%u,\"queued\":%u,\"busy\":%u,\"threads\":%u,\"ceiling\":%u,"
               "\"connections\":%u,\"streams\":%u,\"websockets\":%u,"
               "\"memory\":%" PRIu64 ",\"requests\":%" PRIu64 ",\"sees_gvl\":%d,"
               "\"run\":%" PRIu64 ",\"idle\":%" PRIu64 ",\"stall\":%" PRIu64 "}\n",
               number, slot->index, slot->pid, (int)state, (int)gauges->stuck, gauges->saturation,
               gauges->queued, onc_slot_occupied(slot), gauges->threads, gauges->ceiling,
               onc_slot_connections(slot), onc_slot_streams(slot), slot->websockets, (uint64_t)gauges->memory,
               (uint64_t)onc_histogram_count(&slot->totals.duration), (int)gauges->sees_gvl,
               (uint64_t)gvl[ONC_GVL_RUNNING], (uint64_t)gvl[ONC_GVL_IDLE], (uint64_t)gvl[ONC_GVL_STALLED]);
  return send_line(client, line, len);
}

static bool send_restarts(int client, onc_restarts *restarts) {
  onc_buffer line = {0};
  onc_restarts_describe(restarts, &line);
  bool sent = !line.failed && send_all(client, onc_buffer_slice(&line));
  onc_buffer_destroy(&line);
  return sent;
}

static void send_snapshot(int client, onc_scoreboard *scores, onc_slice heading) {
  if (!send_all(client, heading) || !send_restarts(client, &scores->restarts)) return;
  ONC_EACH_SLOT(slot, scores) {
    if (!send_worker(client, slot, (int)(slot - scores->slots))) return;
  }
  char line[LINE_ROOM];
  int64_t uptime = (onc_now() - scores->created) / (ONC_MILLISECOND / 1000);
  send_line(client, line, snprintf(line, sizeof line, "{\"kind\":\"end\",\"uptime\":%" PRId64 "}\n", uptime));
}

bool onc_top_snapshot_serve_one(int listener, onc_scoreboard *scores, onc_slice heading) {
  if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1) <= 0) return false;
  onc_peer peer;
  int client = onc_socket_accept(listener, &peer);
  if (client < 0) return poll(NULL, 0, ACCEPT_PAUSE_MS) == 0;
  if (onc_socket_has_own_user(client)) send_snapshot(client, scores, heading);
  onc_close(&client);
  return true;
}
