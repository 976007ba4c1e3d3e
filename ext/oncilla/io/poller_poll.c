/* The poller on any POSIX system. */
#include "io/poller.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

/* macOS has no POLLRDHUP. Its POLLHUP means that either direction that was asked about has ended. */
#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif
#define HANGUP_CHECK_MILLISECONDS 100

/* `fds` and `watches` run in parallel, without gaps. */
typedef struct {
  onc_poller poller;
  struct pollfd *fds;
  onc_watch **watches;
  uint32_t count, capacity;
  uint32_t cursor; /* Where the last batch ended, so that no slot is starved by those before it. */
} table;

static onc_poller *create(void) {
  table *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->poller.backend = &onc_poll_backend;
  return &self->poller;
}

static void destroy(onc_poller *poller) {
  table *self = (table *)poller;
  free(self->fds);
  free(self->watches);
  free(self);
}

static bool grow(table *self) {
  uint32_t capacity = self->capacity * 2 + 64;
  struct pollfd *fds = realloc(self->fds, capacity * sizeof(struct pollfd));
  if (!fds) return false;
  self->fds = fds;
  onc_watch **watches = realloc(self->watches, capacity * sizeof(onc_watch *));
  if (!watches) return false;
  self->watches = watches;
  self->capacity = capacity;
  return true;
}

static bool set(onc_poller *poller, onc_watch *watch, unsigned interest) {
  table *self = (table *)poller;
  if (!watch->added) {
    if (self->count == self->capacity && !grow(self)) return false;
    watch->slot = self->count++;
    self->watches[watch->slot] = watch;
  }
  int events = (interest & ONC_READABLE ? POLLIN : 0) | (interest & ONC_WRITABLE ? POLLOUT : 0) |
               (interest & ONC_HANGUP ? POLLRDHUP : 0);
  self->fds[watch->slot] = (struct pollfd){.fd = watch->fd, .events = (short)events};
  return true;
}

static void remove_watch(onc_poller *poller, onc_watch *watch) {
  table *self = (table *)poller;
  uint32_t last = --self->count;
  self->fds[watch->slot] = self->fds[last];
  self->watches[watch->slot] = self->watches[last];
  self->watches[last]->slot = watch->slot;
}

static unsigned translate(int events) {
  if (!POLLRDHUP && (events & POLLIN)) events &= ~POLLHUP; /* The peer may still be waiting for an answer. */
  return (events & POLLIN ? ONC_READABLE : 0U) | (events & POLLOUT ? ONC_WRITABLE : 0U) |
         (events & POLLRDHUP ? ONC_HANGUP : 0U) | (events & (POLLERR | POLLHUP | POLLNVAL) ? ONC_BROKEN : 0U);
}

/* poll(2) refuses more descriptors than RLIMIT_NOFILE, which can be lowered while they are open, and on macOS
 * more than 10,240. */
static int poll_in_parts(table *self, int milliseconds) {
  int ready = 0;
  for (uint32_t done = 0, most = self->count; done < self->count && most > 0;) {
    uint32_t part = most < self->count - done ? most : self->count - done;
    int found = poll(self->fds + done, part, 0);
    if (found < 0) {
      most = part / 2;
    } else {
      ready += found;
      done += part;
    }
  }
  if (ready == 0 && milliseconds > 0) poll(NULL, 0, 1);
  return ready;
}

/* macOS tells nothing of a descriptor that has no events, and a socket is nearly always writable. So those
 * ask for POLLOUT only once they are broken. Returns whether any are left to check again. */
static bool check_for_hangups(table *self) {
  bool unwatched = false;
  for (uint32_t i = 0; i < self->count; i++) {
    if (self->fds[i].events != 0) continue;
    struct pollfd check = {.fd = self->fds[i].fd, .events = POLLOUT};
    if (poll(&check, 1, 0) > 0 && (translate(check.revents) & ONC_BROKEN))
      self->fds[i].events = POLLOUT;
    else
      unwatched = true;
  }
  return unwatched;
}

static int wait_for_events(onc_poller *poller, int milliseconds, onc_event events[ONC_POLLER_BATCH]) {
  table *self = (table *)poller;
  if (!POLLRDHUP && check_for_hangups(self) && milliseconds > HANGUP_CHECK_MILLISECONDS)
    milliseconds = HANGUP_CHECK_MILLISECONDS;
  int ready = poll(self->fds, self->count, milliseconds);
  if (ready < 0 && errno != EINTR) ready = poll_in_parts(self, milliseconds);
  int count = 0;
  for (uint32_t seen = 0; seen < self->count && count < ready && count < ONC_POLLER_BATCH; seen++) {
    self->cursor = (self->cursor + 1) % self->count;
    short revents = self->fds[self->cursor].revents;
    if (revents) events[count++] = (onc_event){self->watches[self->cursor], translate(revents)};
  }
  return count;
}

const onc_poller_backend onc_poll_backend = {create, destroy, set, remove_watch, wait_for_events};
