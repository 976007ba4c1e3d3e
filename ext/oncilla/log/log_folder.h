/* A folder of log files with a cap on its size. Each writer fills files of its own, and removes the oldest
 * files of all writers to make room. One thread uses it. */
#ifndef ONC_LOG_LOG_FOLDER_H
#define ONC_LOG_LOG_FOLDER_H

#include <stddef.h>
#include <stdint.h>

typedef struct onc_log_folder onc_log_folder;

/* Touches no file yet. `writers` is the number of processes that share the limit. NULL without memory. */
onc_log_folder *onc_log_folder_create(const char *path, uint64_t limit, uint64_t writers);
void onc_log_folder_destroy(onc_log_folder *folder);

/* Lends the descriptor of a file that has room for `len` more bytes, until the next call. -1 if there is
 * none. */
int onc_log_folder_file(onc_log_folder *folder, size_t len);

#endif
