#include "io/resident.h"

#ifdef __APPLE__

#include <mach/mach.h>
#include <stdbool.h>

uint64_t onc_resident_size(void) {
  struct mach_task_basic_info info;
  mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
  bool known = task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count) == KERN_SUCCESS;
  return known ? info.resident_size : 0;
}

#else

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/descriptor.h"

/* proc(5): the second number is the resident pages. */
uint64_t onc_resident_size(void) {
  char text[128] = "";
  int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (fd >= 0) (void)!read(fd, text, sizeof text - 1);
  onc_close(&fd);
  const char *second = strchr(text, ' ');
  return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

#endif

#ifdef __GLIBC__
#include <malloc.h>

void onc_resident_limit_arenas(int most) {
  const char *tunables = getenv("GLIBC_TUNABLES");
  if (!getenv("MALLOC_ARENA_MAX") && !(tunables && strstr(tunables, "arena_max"))) mallopt(M_ARENA_MAX, most);
}

void onc_resident_trim(void) { malloc_trim(0); }
#else
void onc_resident_limit_arenas(int most) { (void)most; }

void onc_resident_trim(void) {}
#endif
