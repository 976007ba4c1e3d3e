#include "io/fd_passing.h"

#include <poll.h>
#include <sys/socket.h>

#include "io/descriptor.h"

#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif
#ifndef MSG_CMSG_CLOEXEC
#define MSG_CMSG_CLOEXEC 0
#endif

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
} attachment;

/* macOS empties any socket that is open only in a message, unless that message's receiver is itself in one
 * (unp_gc in XNU). So the receiver is sent back to the sender, which never reads. */
static bool protect_messages(int receiver) {
#ifdef __linux__
  (void)receiver;
  return true;
#else
  return onc_fd_passing_send(receiver, ONC_LITERAL("."), receiver);
#endif
}

bool onc_fd_passing_open(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0) {
    ends[0] = ends[1] = -1; /* Linux has stored the numbers that it meant to use. */
    return false;
  }
  int room = 1024 * 1024; /* The system grants what it can. */
  setsockopt(ends[0], SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  return onc_configure(ends[0]) && onc_configure(ends[1]) && protect_messages(ends[0]);
}

static struct msghdr envelope(struct iovec *bytes, attachment *control) {
  memset(control, 0, sizeof *control);
  return (struct msghdr){
      .msg_iov = bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof *control};
}

bool onc_fd_passing_send(int socket, onc_slice message, int fd) {
  attachment control;
  struct iovec bytes = {(void *)message.bytes, message.len};
  struct msghdr sent = envelope(&bytes, &control);
  control.header.cmsg_level = SOL_SOCKET;
  control.header.cmsg_type = SCM_RIGHTS;
  control.header.cmsg_len = CMSG_LEN(sizeof fd);
  memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
  return sendmsg(socket, &sent, MSG_DONTWAIT) >= 0;
}

ssize_t onc_fd_passing_receive(int socket, char *message, size_t capacity, int *fd) {
  *fd = -1;
  /* The kernel destroys a descriptor for which the receiver has no number free, so find out first. */
  int spare = onc_duplicate(socket);
  if (spare < 0) return -1;
  onc_close(&spare);

  attachment control;
  struct iovec bytes = {message, capacity};
  struct msghdr received = envelope(&bytes, &control);
  ssize_t len = recvmsg(socket, &received, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (len < 0 || control.header.cmsg_type != SCM_RIGHTS || control.header.cmsg_len != CMSG_LEN(sizeof *fd))
    return len;
  memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
  if ((received.msg_flags & MSG_TRUNC) || (!MSG_CMSG_CLOEXEC && !onc_configure(*fd))) onc_close(fd);
  return len;
}

bool onc_fd_passing_pending(int socket) {
  return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) > 0;
}

bool onc_fd_passing_has_room(int socket) {
  return poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, 0) > 0;
}
