/* How much memory this process has in RAM. */
#ifndef ONC_IO_RESIDENT_H
#define ONC_IO_RESIDENT_H

#include <stdint.h>

/* In bytes, or zero if the system does not say. */
uint64_t onc_resident_size(void);
/* Gives the allocator's free pages back to the system, where it would not by itself. Takes milliseconds. */
void onc_resident_trim(void);

#endif
