/* Keeps a child that the app forks from holding the server's sockets and files open.
 *
 * Close-on-exec is not enough, as such a child may never exec. Since fork handlers belong to the process,
 * this keeps the process's list of loops. */
#ifndef ONC_ENGINE_FORK_GUARD_H
#define ONC_ENGINE_FORK_GUARD_H

#include "engine/loop.h"

typedef struct {
  onc_link link;
  onc_loop *loop;
} onc_fork_guard;

void onc_fork_guard_add(onc_fork_guard *guard, onc_loop *loop);
void onc_fork_guard_remove(onc_fork_guard *guard);

#endif
