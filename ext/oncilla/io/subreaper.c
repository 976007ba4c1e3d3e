#include "io/subreaper.h"

#ifdef __linux__
#include <sys/prctl.h>

bool onc_subreaper_set(bool on) { return prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)on) == 0 && on; }
#else
bool onc_subreaper_set(bool on) {
  (void)on;
  return false;
}
#endif
