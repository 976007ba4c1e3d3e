#include "io/wakeup.h"

#include <unistd.h>

#include "io/descriptor.h"

static void consume(onc_watch *watch, unsigned events) {
  (void)events;
  char rings[64];
  (void)!read(watch->fd, rings, sizeof rings);
}

bool onc_wakeup_init(onc_wakeup *wakeup) {
  int ends[2] = {-1, -1};
  bool opened = onc_pipe(ends);
  *wakeup = (onc_wakeup){.watch = {.ready = consume, .fd = ends[0]}, .sender = ends[1], .due = ONC_NEVER};
  return opened;
}

void onc_wakeup_destroy(onc_wakeup *wakeup) {
  onc_close(&wakeup->watch.fd);
  onc_close(&wakeup->sender);
}

/* Each side writes its own word and then reads the other's, so at least one of them sees both. */
void onc_wakeup_set(onc_wakeup *wakeup, onc_time due) {
  onc_time earlier = atomic_load(&wakeup->due);
  while (!atomic_compare_exchange_weak(&wakeup->due, &earlier, onc_sooner(due, earlier))) continue;
  if (due < atomic_load(&wakeup->asleep_until) && atomic_exchange(&wakeup->asleep_until, 0) != 0)
    (void)!write(wakeup->sender, "", 1);
}

onc_time onc_wakeup_before_sleep(onc_wakeup *wakeup, onc_time deadline) {
  atomic_store(&wakeup->asleep_until, deadline);
  onc_time due = atomic_load(&wakeup->due);
  if (due >= deadline) return deadline;
  atomic_store(&wakeup->asleep_until, due);
  return onc_sooner(due, atomic_load(&wakeup->due));
}

void onc_wakeup_after_sleep(onc_wakeup *wakeup) {
  atomic_store(&wakeup->asleep_until, 0);
  atomic_exchange(&wakeup->due, ONC_NEVER);
}
