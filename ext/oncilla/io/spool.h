/* Room for bytes that wait for the app or for a client: memory first, then unlinked files, each with a cap.
 */
#ifndef ONC_IO_SPOOL_H
#define ONC_IO_SPOOL_H

#include "io/file.h"

/* Any thread may use it. */
typedef struct {
  const char *dir;    /* Borrowed. */
  uint64_t threshold; /* What one body may keep in memory while a file can be had. */
  onc_budget memory, disk;
} onc_spool;

/* Returns the first reference to a new, empty file, or NULL. */
onc_file *onc_spool_open(onc_spool *spool);

#endif
