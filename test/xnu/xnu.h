/* Goes ahead of each source, and takes away what macOS lacks, so that the code for other systems is built. */
#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#undef __linux__
#undef MFD_CLOEXEC
#undef MSG_CMSG_CLOEXEC
#undef MSG_MORE
#undef POLLRDHUP
#undef SOCK_CLOEXEC
#undef PIPE_BUF
#define PIPE_BUF 512

int getpeereid(int fd, uid_t *user, gid_t *group);
