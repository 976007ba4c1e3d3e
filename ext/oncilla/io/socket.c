#include "io/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/sendfile.h>
#endif

#include "io/descriptor.h"

#ifndef MSG_MORE
#define MSG_MORE 0
#endif

typedef union {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  struct sockaddr_storage room;
} socket_address;

static void describe(onc_peer *peer, const socket_address *from) {
  *peer = (onc_peer){.address = "127.0.0.1"};
  const struct in6_addr *v6 = &from->v6.sin6_addr;
  if (from->any.sa_family == AF_INET)
    inet_ntop(AF_INET, &from->v4.sin_addr, peer->address, sizeof peer->address);
  else if (from->any.sa_family != AF_INET6)
    peer->over_unix = true;
  else if (IN6_IS_ADDR_V4MAPPED(v6))
    inet_ntop(AF_INET, &v6->s6_addr[12], peer->address, sizeof peer->address);
  else
    inet_ntop(AF_INET6, v6, peer->address, sizeof peer->address);
}

int onc_socket_accept(int listener, onc_peer *peer) {
  socket_address from = {.room = {0}};
  socklen_t len = sizeof from;
#ifdef SOCK_CLOEXEC
  int fd = accept4(listener, &from.any, &len, SOCK_NONBLOCK | SOCK_CLOEXEC);
#else
  int fd = accept(listener, &from.any, &len);
  if (fd >= 0 && !onc_configure(fd)) onc_close(&fd);
#endif
  /* macOS gives no address for a client that has reset already, and that must not pass for a local one. */
  if (fd >= 0 && from.any.sa_family == AF_UNSPEC) {
    onc_close(&fd);
    errno = ECONNABORTED;
  }
  if (fd >= 0) describe(peer, &from);
  return fd;
}

bool onc_socket_lost_one_client(int error) {
#ifdef ENONET
  if (error == ENONET) return true;
#endif
  return error == ECONNABORTED || error == EPROTO || error == EPERM || error == EHOSTUNREACH ||
         error == EHOSTDOWN || error == ENETUNREACH || error == ENETDOWN || error == ENOPROTOOPT ||
         error == ETIMEDOUT;
}

bool onc_socket_has_own_user(int fd) {
#ifdef __linux__
  struct ucred peer;
  socklen_t len = sizeof peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0 && peer.uid == geteuid();
#else
  uid_t user;
  gid_t group;
  return getpeereid(fd, &user, &group) == 0 && user == geteuid();
#endif
}

ssize_t onc_socket_send(int fd, onc_slice bytes, bool more) {
  return send(fd, bytes.bytes, bytes.len, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
}

ssize_t onc_socket_send_file(int fd, int file, uint64_t offset, size_t len) {
  off_t from = (off_t)offset;
#ifdef __linux__
  ssize_t sent = sendfile(fd, file, &from, len);
  /* Some file systems cannot feed a socket. */
  if (sent >= 0 || (errno != EINVAL && errno != ENOSYS)) return sent;
#endif
  char bytes[32 * 1024];
  ssize_t got = pread(file, bytes, len < sizeof bytes ? len : sizeof bytes, from);
  return got <= 0 ? got : onc_socket_send(fd, (onc_slice){bytes, (size_t)got}, false);
}

bool onc_socket_pair(int ends[2]) {
#ifdef SOCK_CLOEXEC
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0) return true;
#else
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0) {
    if (onc_configure(ends[0]) && onc_configure(ends[1])) return true;
    onc_close(&ends[0]);
    onc_close(&ends[1]);
  }
#endif
  ends[0] = ends[1] = -1; /* Linux can leave numbers there that it never opened. */
  return false;
}

static socket_address local_address(int fd) {
  socket_address address = {.room = {0}};
  socklen_t len = sizeof address;
  getsockname(fd, &address.any, &len);
  return address;
}

onc_match onc_socket_match(int fd, int listener) {
  socket_address own = local_address(fd), bound = local_address(listener);
  if (own.any.sa_family != bound.any.sa_family) return ONC_NO_MATCH;
  if (own.any.sa_family == AF_INET && bound.v4.sin_addr.s_addr == htonl(INADDR_ANY))
    return own.v4.sin_port == bound.v4.sin_port ? ONC_WILDCARD_MATCH : ONC_NO_MATCH;
  if (own.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr))
    return own.v6.sin6_port == bound.v6.sin6_port ? ONC_WILDCARD_MATCH : ONC_NO_MATCH;
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both start as zeroes
  return memcmp(&own.room, &bound.room, sizeof own.room) == 0 ? ONC_EXACT_MATCH : ONC_NO_MATCH;
}

void onc_socket_send_at_once(int fd) {
  int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

void onc_socket_ignore_new_clients(int listener) {
#ifdef __linux__
  enum { FLAGS_OFFSET = 13, SYN = 2 }; /* RFC 9293 3.1 */
  /* Classic BPF, spelled out because musl's toolchains lack the kernel's headers. */
  enum { LOAD_BYTE = 0x30, JUMP_IF_SET = 0x45, KEEP_BYTES = 0x06 };
  const struct {
    uint16_t code;
    uint8_t skip_if_true, skip_if_false;
    uint32_t value;
  } drop_syn[] = {{LOAD_BYTE, 0, 0, FLAGS_OFFSET},
                  {JUMP_IF_SET, 0, 1, SYN},
                  {KEEP_BYTES, 0, 0, 0},
                  {KEEP_BYTES, 0, 0, UINT32_MAX}};
  const struct {
    unsigned short len;
    const void *instructions;
  } program = {ONC_COUNT(drop_syn), drop_syn};
  setsockopt(listener, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
#else
  (void)listener;
#endif
}

void onc_socket_discard(int fd) {
  struct linger at_once = {.l_onoff = 1, .l_linger = 0};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}
