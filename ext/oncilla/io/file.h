/* Open files whose bytes are on their way to the app or to a client: the spool's own, and the app's. */
#ifndef ONC_IO_FILE_H
#define ONC_IO_FILE_H

#include <sys/types.h>

#include "base/budget.h"
#include "base/clock.h"
#include "base/list.h"
#include "base/slice.h"

/* What shows whether someone has rewritten a range of a file. */
typedef struct {
  uint64_t offset, len; /* No length means that nobody else can write to the file. */
  onc_time modified;
  uint64_t digest;
} onc_file_stamp;

/* Shared by counting references. One thread at a time appends, and one at a time reads. */
typedef struct {
  onc_link link; /* Among the open files of the process. */
  _Atomic uint32_t references;
  int fd;             /* Or -1, if its bytes are in `memory`. */
  uint64_t size;      /* Appended so far, or in memory. */
  onc_budget *budget; /* Or NULL. It gets `charge` back in the end. */
  uint64_t charge;
  onc_file_stamp stamp;
  bool in_memory;
  char memory[];
} onc_file;

/* What changes whenever a path comes to stand for other bytes. */
typedef struct {
  uint64_t device, inode, size;
  onc_time modified, changed;
} onc_file_version;

/* Takes over `fd`, and closes it on failure. Returns the first reference, or NULL. */
onc_file *onc_file_adopt(int fd);
/* The same for a copy of these bytes, which many responses can then share. */
onc_file *onc_file_in_memory(onc_slice bytes);
onc_file *onc_file_retain(onc_file *file);
/* Accepts NULL. */
void onc_file_release(onc_file *file);

/* All or nothing. False when the disk or its budget is full. */
bool onc_file_append(onc_file *file, onc_slice bytes);

/* False if there is no such file. */
bool onc_file_version_of(int fd, onc_file_version *version);
bool onc_file_has_version(const char *path, const onc_file_version *version);

/* Whether it may have been written to within the last `duration`. */
bool onc_file_is_recent(const onc_file *file, onc_time duration);
/* Notes what a range holds now, for `intact`. */
void onc_file_remember(onc_file *file, uint64_t offset, uint64_t len);
/* False, with errno ESTALE, once that range has been rewritten. Appending to the file does not count. */
bool onc_file_intact(onc_file *file);
/* As pread, but fails for a file that is not intact. */
ssize_t onc_file_read(onc_file *file, char *into, size_t len, uint64_t offset);

/* Fork handlers. A child must not keep other clients' uploads and downloads open. */
void onc_files_lock(void);
void onc_files_unlock(void);
void onc_files_close_all(void);

#endif
