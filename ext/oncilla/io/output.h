/* Bytes on their way to a socket, in order: runs of memory and ranges of files. */
#ifndef ONC_IO_OUTPUT_H
#define ONC_IO_OUTPUT_H

#include "base/buffer.h"
#include "base/list.h"
#include "io/spool.h"

typedef struct {
  onc_link segments;
  uint64_t len;
  onc_budget *memory; /* Charged for bytes in memory, even past its limit: it is for writers to hold back. */
} onc_output;

typedef enum { ONC_SENT_ALL, ONC_SENT_SOME, ONC_SEND_FAILED } onc_send_result;

void onc_output_init(onc_output *output, onc_budget *memory);
/* Leaves an empty, usable output. */
void onc_output_destroy(onc_output *output);

static inline bool onc_output_empty(const onc_output *output) { return onc_list_empty(&output->segments); }

static inline void onc_output_move(onc_output *to, onc_output *from) {
  onc_list_splice(&to->segments, &from->segments);
  to->len += from->len;
  from->len = 0;
}

/* Empties `bytes` in any case. These return false when memory has run out. */
bool onc_output_add_bytes(onc_output *output, onc_buffer *bytes);
/* Takes its own reference to the file. */
bool onc_output_add_range(onc_output *output, onc_file *file, uint64_t offset, uint64_t len);

/* Moves bytes into `into` instead of a socket. Returns how many, or zero if a file could not be read. */
size_t onc_output_read(onc_output *output, char *into, size_t room);
/* Moves exactly `len` bytes to the end of a buffer, or marks that as failed. */
void onc_output_take(onc_output *output, onc_buffer *into, size_t len);

/* Sends until the socket is full or has had its share of one turn, and adds the count to `sent`. */
onc_send_result onc_output_send(onc_output *output, int fd, uint64_t *sent);

#endif
