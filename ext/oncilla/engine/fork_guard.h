/* Keeps a child that the app forks from holding the server's sockets and files open.
 *
 * Close-on-exec is not enough, as such a child may never exec. Since fork handlers belong to the process,
 * this keeps the process's list of engines. */
#ifndef ONC_ENGINE_FORK_GUARD_H
#define ONC_ENGINE_FORK_GUARD_H

#include "engine/engine.h"

void onc_fork_guard_add(onc_engine *engine);
/* Harmless for an engine that was never added. */
void onc_fork_guard_remove(onc_engine *engine);

#endif
