#include "io/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

onc_file *onc_spool_open(onc_spool *spool) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/oncilla-XXXXXX", spool->dir) >= (int)sizeof path) return NULL;
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0) unlink(path);
  onc_file *file = onc_file_adopt(fd);
  if (file) file->budget = &spool->disk;
  return file;
}
