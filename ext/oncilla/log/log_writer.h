/* Writes lines to a file or pipe from a thread of its own, so that whoever adds a line never waits. Lines
 * that do not fit in its buffer, or that cannot be written, are dropped and counted. */
#ifndef ONC_LOG_LOG_WRITER_H
#define ONC_LOG_LOG_WRITER_H

#include "base/buffer.h"
#include "base/histogram.h"
#include "log/log_folder.h"

/* Linux writes this much to a pipe whole, so that lines of several processes do not mix. */
#define ONC_LONGEST_LINE 4096

typedef struct onc_log_writer onc_log_writer;

/* Writes to a duplicate of `fd`. `dropped` is borrowed until `close` returns. NULL, with errno set, on
 * failure. */
onc_log_writer *onc_log_writer_open(int fd, size_t buffer_limit, onc_counter *dropped);
/* The same for a folder, which it takes over even on failure. */
onc_log_writer *onc_log_writer_open_folder(onc_log_folder *folder, size_t buffer_limit, onc_counter *dropped);
/* Writes to a duplicate of `fd` from now on. False, with errno set, on failure. */
bool onc_log_writer_reopen(onc_log_writer *writer, int fd);
/* Any thread. The line ends with its newline. */
void onc_log_writer_add(onc_log_writer *writer, const onc_buffer *line);
/* Waits until what has been added is written, or for a second at most. */
void onc_log_writer_flush(onc_log_writer *writer);
/* Never blocks. The writer frees itself when its thread ends. */
void onc_log_writer_close(onc_log_writer *writer);

#endif
