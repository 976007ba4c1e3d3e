/* A library to preload, which makes Linux's system calls behave as those of macOS do. Each part names its
 * source in XNU 11417, and takes the worst case. */
#define _DEFAULT_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define REAL(name)                               \
  ({                                             \
    static _Atomic(void *) found;                \
    if (!found) found = dlsym(RTLD_NEXT, #name); \
    (__typeof__(&name))atomic_load(&found);      \
  })

enum { POLLRDHUP = 0x2000, XNU_PIPE_BUF = 512, XNU_OPEN_MAX = 10240, XNU_SUN_PATH = 104 };

static int fail(int error) {
  errno = error;
  return -1;
}

static int option(int fd, int name) {
  int value = -1;
  getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
  return value;
}

/* poll_callback: the end of input is a POLLHUP, which hides POLLOUT. Nothing comes unasked. */
int poll(struct pollfd *fds, nfds_t count, int timeout) {
  if (count > XNU_OPEN_MAX) return fail(EINVAL);
  struct pollfd asked[count + 1];
  for (nfds_t i = 0; i < count; i++)
    asked[i] = (struct pollfd){.fd = fds[i].events ? fds[i].fd : -1,
                               .events = fds[i].events | (fds[i].events & POLLIN ? POLLRDHUP : 0)};
  int ready = REAL(poll)(asked, count, timeout);
  for (nfds_t i = 0; i < count && ready >= 0; i++) {
    bool ended = asked[i].revents & (POLLRDHUP | POLLHUP | POLLERR);
    fds[i].revents = ended ? POLLHUP | (fds[i].events & POLLIN) : asked[i].revents;
  }
  return ready;
}

/* tcp6_usr_accept: a client that has reset comes with no address. */
int accept(int listener, struct sockaddr *address, socklen_t *len) {
  struct sockaddr_storage from;
  socklen_t from_len = sizeof from;
  int fd = REAL(accept)(listener, (struct sockaddr *)&from, &from_len);
  if (fd < 0 || !address) return fd;
  struct tcp_info info = {0};
  getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
  if (info.tcpi_state == TCP_CLOSE) from_len = 0;
  memcpy(address, &from, from_len < *len ? from_len : *len);
  *len = from_len;
  return fd;
}

/* sys/un.h: paths are shorter, and none is abstract. */
static int unix_address_error(const struct sockaddr *address) {
  const char *path = ((const struct sockaddr_un *)address)->sun_path;
  if (address->sa_family != AF_UNIX) return 0;
  return path[0] == '\0' ? ENOENT : strnlen(path, XNU_SUN_PATH) == XNU_SUN_PATH ? ENAMETOOLONG : 0;
}

int bind(int fd, const struct sockaddr *address, socklen_t len) {
  return unix_address_error(address) ? fail(unix_address_error(address)) : REAL(bind)(fd, address, len);
}

/* unp_connect: a full backlog refuses. */
int connect(int fd, const struct sockaddr *address, socklen_t len) {
  if (unix_address_error(address)) return fail(unix_address_error(address));
  int result = REAL(connect)(fd, address, len);
  return result < 0 && errno == EAGAIN ? fail(ECONNREFUSED) : result;
}

/* unp_domain_init */
int socketpair(int domain, int type, int protocol, int ends[2]) {
  if ((type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) == SOCK_SEQPACKET) return fail(EPROTONOSUPPORT);
  return REAL(socketpair)(domain, type, protocol, ends);
}

int getpeereid(int fd, uid_t *user, gid_t *group) {
  struct {
    pid_t pid;
    uid_t uid;
    gid_t gid;
  } peer = {0};
  int result = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  *user = peer.uid;
  *group = peer.gid;
  return result;
}

/* unp_gc: a socket that is open only in a message loses its input, unless the receiver is in a message too.
 * This looks for that in the sender's queue alone. Each entry is the sender of that descriptor, plus one. */
static _Atomic int sent_through[XNU_OPEN_MAX];

static bool holds_descriptor(int socket) {
  struct msghdr peeked = {0};
  return recvmsg(socket, &peeked, MSG_PEEK | MSG_DONTWAIT) >= 0 && (peeked.msg_flags & MSG_CTRUNC);
}

/* sbappendaddr: a full queue has an error of its own. */
ssize_t sendmsg(int socket, const struct msghdr *message, int flags) {
  ssize_t sent = REAL(sendmsg)(socket, message, flags);
  const struct cmsghdr *rights = CMSG_FIRSTHDR(message);
  if (!rights || rights->cmsg_type != SCM_RIGHTS) return sent;
  if (sent < 0) return errno == EAGAIN && option(socket, SO_TYPE) == SOCK_DGRAM ? fail(ENOBUFS) : sent;
  int fd = *(const int *)CMSG_DATA(rights);
  if (fd < XNU_OPEN_MAX && fd != socket && !holds_descriptor(socket)) sent_through[fd] = socket + 1;
  return sent;
}

int close(int fd) {
  int sender = fd >= 0 && fd < XNU_OPEN_MAX ? atomic_exchange(&sent_through[fd], 0) - 1 : -1, unread = 0;
  if (sender >= 0 && ioctl(sender, SIOCOUTQ, &unread) == 0 && unread > 0 && shutdown(fd, SHUT_RD) == 0)
    for (char bytes[4096]; recv(fd, bytes, sizeof bytes, MSG_DONTWAIT) > 0;) continue;
  return REAL(close)(fd);
}

/* pipe_write: another writer can come between the pieces of more than PIPE_BUF. */
ssize_t write(int fd, const void *bytes, size_t len) {
  struct stat status;
  if (len <= XNU_PIPE_BUF || fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
    return REAL(write)(fd, bytes, len);
  ssize_t first = REAL(write)(fd, bytes, XNU_PIPE_BUF);
  if (first < 0) return first;
  sched_yield();
  ssize_t rest = REAL(write)(fd, (const char *)bytes + first, len - (size_t)first);
  return rest < 0 ? first : first + rest;
}

/* There is no /proc and no /sys, but for a file that stands in for task_info. These are the calls by which
 * Ruby and the core would find them. */
static const char *visible(const char *path) {
  bool hidden = strncmp(path, "/proc", strlen("/proc")) == 0 || strncmp(path, "/sys/", strlen("/sys/")) == 0;
  return hidden && strcmp(path, "/proc/self/statm") != 0 ? "" : path;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}

__attribute__((alias("open"), nonnull)) int open64(const char *path, int flags, ...);

int openat(int at, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return REAL(openat)(at, visible(path), flags, mode);
}

DIR *opendir(const char *path) { return REAL(opendir)(visible(path)); }

int stat(const char *path, struct stat *status) { return REAL(stat)(visible(path), status); }

/* What `stat` is in a Ruby that was built for an older glibc. */
int __xstat(int version, const char *path, struct stat *status) {
  (void)version;
  return stat(path, status);
}

int eaccess(const char *path, int mode);
int eaccess(const char *path, int mode) { return REAL(eaccess)(visible(path), mode); }

ssize_t readlink(const char *path, char *into, size_t room) {
  return REAL(readlink)(visible(path), into, room);
}
