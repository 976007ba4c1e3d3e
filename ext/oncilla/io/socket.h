/* The socket calls that differ between systems. The calling thread must block SIGPIPE. */
#ifndef ONC_IO_SOCKET_H
#define ONC_IO_SOCKET_H

#include <netinet/in.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/slice.h"

typedef struct {
  char address[INET6_ADDRSTRLEN]; /* Loopback for a Unix socket, since apps expect an IP address. */
  bool over_unix;
  bool preamble_done; /* Its first bytes have been read, so no PROXY header or TLS handshake is to come. */
} onc_peer;

/* Each returns what its system call would: -1 with errno set on failure. */
int onc_socket_accept(int listener, onc_peer *peer);
/* Whether an error of accept(2) is that of a connection which failed while it waited. */
bool onc_socket_lost_one_client(int error);
/* `more` lets the kernel wait for the next call before it sends a short packet. */
ssize_t onc_socket_send(int fd, onc_slice bytes, bool more);
/* Returns 0 if the file ends at `offset`. */
ssize_t onc_socket_send_file(int fd, int file, uint64_t offset, size_t len);

/* Whether the peer of a Unix socket has the effective user of this process. */
bool onc_socket_has_own_user(int fd);

/* A connected pair of stream sockets. On failure, both ends are -1. */
bool onc_socket_pair(int ends[2]);

typedef enum { ONC_NO_MATCH, ONC_WILDCARD_MATCH, ONC_EXACT_MATCH } onc_match;
/* Whether `fd` could have come from the listener. The kernel chooses the one that matches best. */
onc_match onc_socket_match(int fd, int listener);
/* Turns off Nagle's algorithm. */
void onc_socket_send_at_once(int fd);
/* For a listener that is about to close while others share its port. A client that would have joined its
 * backlog too late, and been reset, instead repeats its SYN and reaches one of those. Only Linux can do this.
 */
void onc_socket_ignore_new_clients(int listener);

/* Makes the coming close a reset, which also frees what the kernel holds for the peer. */
void onc_socket_discard(int fd);

#endif
