#include "io/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/descriptor.h"
#include "io/socket.h"

/* One fast download must not keep the other connections waiting. */
#define SHARE_OF_TURN ((size_t)512 * 1024)
/* Up to this size, a run of memory grows instead of getting a successor. */
#define SMALL_RUN ((size_t)64 * 1024)
/* Unused room that is not worth a copy. */
#define SLACK 1024

typedef struct {
  onc_link link;
  onc_buffer bytes; /* Unused if there is a file. */
  onc_file *file;
  uint64_t at, end;
} segment;

void onc_output_init(onc_output *output, onc_budget *memory) {
  onc_link_init(&output->segments);
  output->len = 0;
  output->memory = memory;
}

static void drop_first(onc_output *output) {
  segment *first = ONC_OWNER(onc_list_shift(&output->segments), segment, link);
  onc_budget_give_back(output->memory, first->bytes.len);
  onc_buffer_destroy(&first->bytes);
  onc_file_release(first->file);
  free(first);
}

void onc_output_destroy(onc_output *output) {
  while (!onc_output_empty(output)) drop_first(output);
  output->len = 0;
}

static segment *last_segment(onc_output *output) { return ONC_OWNER(output->segments.prev, segment, link); }

static segment *add_segment(onc_output *output) {
  segment *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (segment){0};
  onc_list_append(&output->segments, &added->link);
  return added;
}

/* The budget counts bytes, so a few of them must not keep a buffer that once held many. */
static bool trim(onc_buffer *bytes) {
  if (bytes->capacity - bytes->len <= bytes->len + SLACK) return true;
  onc_buffer copy = {0};
  onc_buffer_append(&copy, onc_buffer_slice(bytes));
  onc_buffer_destroy(bytes);
  *bytes = copy;
  return !copy.failed;
}

static bool add_bytes(onc_output *output, onc_buffer *bytes) {
  size_t len = bytes->len;
  segment *last = last_segment(output);
  if (!onc_output_empty(output) && !last->file && last->bytes.len + len <= SMALL_RUN) {
    onc_buffer_append(&last->bytes, onc_buffer_slice(bytes));
    if (last->bytes.failed) return false;
  } else {
    if (!trim(bytes)) return false;
    last = add_segment(output);
    if (!last) return false;
    last->bytes = *bytes;
    *bytes = (onc_buffer){0};
  }
  last->end += len;
  output->len += len;
  onc_budget_charge(output->memory, len);
  return true;
}

bool onc_output_add_bytes(onc_output *output, onc_buffer *bytes) {
  bool added = !bytes->failed && (bytes->len == 0 || add_bytes(output, bytes));
  onc_buffer_destroy(bytes);
  return added;
}

bool onc_output_add_range(onc_output *output, onc_file *file, uint64_t offset, uint64_t len) {
  if (len == 0) return true;
  segment *last = last_segment(output);
  if (onc_output_empty(output) || last->file != file || last->end != offset) {
    last = add_segment(output);
    if (!last) return false;
    last->file = onc_file_retain(file);
    last->at = offset;
  }
  last->end = offset + len;
  output->len += len;
  return true;
}

size_t onc_output_read(onc_output *output, char *into, size_t room) {
  size_t filled = 0;
  while (filled < room && !onc_output_empty(output)) {
    segment *first = ONC_OWNER(output->segments.next, segment, link);
    size_t len = first->end - first->at < room - filled ? (size_t)(first->end - first->at) : room - filled;
    if (!first->file) memcpy(into + filled, first->bytes.bytes + first->at, len);
    ssize_t count = first->file ? onc_file_read(first->file, into + filled, len, first->at) : (ssize_t)len;
    if (count <= 0) break;
    filled += (size_t)count;
    first->at += (size_t)count;
    if (first->at == first->end) drop_first(output);
  }
  output->len -= filled;
  return filled;
}

void onc_output_take(onc_output *output, onc_buffer *into, size_t len) {
  if (len == 0 || !onc_buffer_reserve(into, len)) return;
  if (onc_output_read(output, into->bytes + into->len, len) == len)
    into->len += len;
  else
    into->failed = true;
}

static ssize_t send_part(const segment *part, int fd, size_t len, bool more) {
  if (part->file && part->file->in_memory)
    return onc_socket_send(fd, (onc_slice){part->file->memory + part->at, len}, more);
  if (part->file)
    return onc_file_intact(part->file) ? onc_socket_send_file(fd, part->file->fd, part->at, len) : -1;
  return onc_socket_send(fd, (onc_slice){part->bytes.bytes + part->at, len}, more);
}

onc_send_result onc_output_send(onc_output *output, int fd, uint64_t *sent) {
  for (size_t share = SHARE_OF_TURN; !onc_output_empty(output);) {
    if (share == 0) return ONC_SENT_SOME;
    segment *first = ONC_OWNER(output->segments.next, segment, link);
    size_t len = first->end - first->at < share ? (size_t)(first->end - first->at) : share;
    ssize_t count = send_part(first, fd, len, first != last_segment(output));
    /* Zero means that a file has shrunk since its length was promised. */
    if (count <= 0) return count < 0 && onc_would_block() ? ONC_SENT_SOME : ONC_SEND_FAILED;

    *sent += (size_t)count;
    output->len -= (size_t)count;
    share -= (size_t)count;
    first->at += (size_t)count;
    if (first->at == first->end) drop_first(output);
  }
  return ONC_SENT_ALL;
}
