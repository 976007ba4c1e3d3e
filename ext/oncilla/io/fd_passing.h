/* Messages that carry a descriptor, over a socket pair that any number of processes send to and receive from.
 * Each message reaches exactly one receiver, whole. No call blocks. */
#ifndef ONC_IO_FD_PASSING_H
#define ONC_IO_FD_PASSING_H

#include <sys/types.h>

#include "base/slice.h"

/* Send to `ends[1]` and receive from `ends[0]`. False, with errno set, on failure: an end that is not -1 is
 * then still to be closed. */
bool onc_fd_passing_open(int ends[2]);
/* The caller still owns its own `fd`. False if the message was not sent. */
bool onc_fd_passing_send(int socket, onc_slice message, int fd);
/* Returns the message's length, or -1 with errno set. The caller owns `*fd`, which is -1 if none came or the
 * message did not fit. */
ssize_t onc_fd_passing_receive(int socket, char *message, size_t capacity, int *fd);
bool onc_fd_passing_pending(int socket);
bool onc_fd_passing_has_room(int socket);

#endif
