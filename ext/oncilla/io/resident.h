/* How much memory this process has in RAM. */
#ifndef ONC_IO_RESIDENT_H
#define ONC_IO_RESIDENT_H

#include <stdint.h>

/* In bytes, or zero if the system does not say. */
uint64_t onc_resident_size(void);
/* Keeps glibc from giving each thread an arena of its own, unless the environment says how many it should
 * have. Threads that take turns on the GVL gain nothing from more, and each keeps what it has freed. */
void onc_resident_limit_arenas(int most);
/* Gives the allocator's free pages back to the system, where it would not by itself. Takes milliseconds. */
void onc_resident_trim(void);

#endif
