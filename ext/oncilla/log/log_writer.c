#include "log/log_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "io/descriptor.h"

/* Lines gather for so long, which spares a wake-up and a write for each. */
#define GATHERING (20 * ONC_MILLISECOND)
#define LONGEST_FLUSH ONC_SECOND

struct onc_log_writer {
  pthread_mutex_t lock; /* Guards all that follows. No other lock is taken while it is held. */
  pthread_cond_t changed;
  int fd, next_fd; /* Only the thread closes the first, since it may be writing to it. */
  onc_buffer pending;
  size_t unwritten, limit;
  onc_counter *dropped; /* NULL once closed. */
  bool hurried;
  onc_log_folder *folder; /* In place of the descriptors. The thread's own. */
};

/* Returns what could not be written. */
static onc_slice write_all(int fd, onc_slice bytes) {
  while (bytes.len > 0) {
    ssize_t count = write(fd, bytes.bytes, bytes.len);
    if (count > 0)
      onc_slice_take(&bytes, (size_t)count);
    else if (count < 0 && onc_would_block())
      poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    else
      break;
  }
  return bytes;
}

/* As many as a pipe takes in one piece, and at least one. */
static onc_slice take_whole_lines(onc_slice *lines) {
  size_t len = lines->len < PIPE_BUF ? lines->len : PIPE_BUF;
  while (len > 0 && lines->bytes[len - 1] != '\n') len--;
  if (len > 0) return onc_slice_take(lines, len);
  const char *end = memchr(lines->bytes, '\n', lines->len);
  return onc_slice_take(lines, end ? (size_t)(end + 1 - lines->bytes) : lines->len);
}

/* Returns the number of lines lost. After one that a full disk tore, the next starts on a new line. */
static uint64_t write_lines(const onc_log_writer *writer, onc_slice lines, bool *torn) {
  uint64_t lost = 0;
  while (lines.len > 0) {
    onc_slice batch = take_whole_lines(&lines);
    int fd = writer->folder ? onc_log_folder_file(writer->folder, batch.len) : writer->fd;
    if (*torn) *torn = write_all(fd, ONC_LITERAL("\n")).len > 0;
    onc_slice left = *torn ? batch : write_all(fd, batch);
    *torn |= left.len > 0 && left.len < batch.len && left.bytes[-1] != '\n';
    for (; left.len > 0; lost++) onc_slice_split(&left, '\n');
  }
  return lost;
}

static void destroy(onc_log_writer *writer) {
  onc_close(&writer->fd);
  onc_close(&writer->next_fd);
  onc_log_folder_destroy(writer->folder);
  onc_buffer_destroy(&writer->pending);
  pthread_cond_destroy(&writer->changed);
  pthread_mutex_destroy(&writer->lock);
  free(writer);
}

static void write_pending(onc_log_writer *writer, bool *torn) {
  onc_buffer lines = writer->pending;
  writer->pending = (onc_buffer){0};
  pthread_mutex_unlock(&writer->lock);
  uint64_t lost = write_lines(writer, onc_buffer_slice(&lines), torn);
  pthread_mutex_lock(&writer->lock);
  writer->unwritten -= lines.len;
  if (writer->dropped) onc_count(writer->dropped, lost);
  onc_buffer_destroy(&lines);
  pthread_cond_broadcast(&writer->changed);
}

static void *run(void *argument) {
  onc_log_writer *writer = argument;
  onc_thread_name("oncilla writer");
  pthread_mutex_lock(&writer->lock);
  for (bool torn = false; writer->dropped || writer->pending.len > 0;) {
    if (writer->next_fd >= 0) {
      onc_close(&writer->fd);
      writer->fd = writer->next_fd;
      writer->next_fd = -1;
    }
    if (writer->pending.len == 0) {
      pthread_cond_wait(&writer->changed, &writer->lock);
      continue;
    }
    write_pending(writer, &torn);
    onc_time until = onc_now() + GATHERING;
    while (!writer->hurried && writer->pending.len < writer->limit / 2 && onc_now() < until)
      onc_cond_wait_until(&writer->changed, &writer->lock, until);
  }
  pthread_mutex_unlock(&writer->lock);
  destroy(writer);
  return NULL;
}

/* Takes over the descriptor or the folder. */
static onc_log_writer *start(int fd, onc_log_folder *folder, size_t buffer_limit, onc_counter *dropped) {
  onc_log_writer *writer = malloc(sizeof *writer);
  if (!writer) {
    onc_close(&fd);
    onc_log_folder_destroy(folder);
    errno = ENOMEM;
    return NULL;
  }
  *writer =
      (onc_log_writer){.fd = fd, .next_fd = -1, .folder = folder, .limit = buffer_limit, .dropped = dropped};
  pthread_mutex_init(&writer->lock, NULL);
  onc_cond_init(&writer->changed);
  pthread_t thread;
  int error = onc_thread_start(&thread, run, writer);
  if (error == 0) {
    pthread_detach(thread);
    return writer;
  }
  destroy(writer);
  errno = error;
  return NULL;
}

onc_log_writer *onc_log_writer_open(int fd, size_t buffer_limit, onc_counter *dropped) {
  int copy = onc_duplicate(fd);
  return copy < 0 ? NULL : start(copy, NULL, buffer_limit, dropped);
}

onc_log_writer *onc_log_writer_open_folder(onc_log_folder *folder, size_t buffer_limit,
                                           onc_counter *dropped) {
  return folder ? start(-1, folder, buffer_limit, dropped) : NULL;
}

bool onc_log_writer_reopen(onc_log_writer *writer, int fd) {
  int copy = onc_duplicate(fd);
  if (copy < 0) return false;
  pthread_mutex_lock(&writer->lock);
  onc_close(&writer->next_fd);
  writer->next_fd = copy;
  pthread_cond_broadcast(&writer->changed);
  pthread_mutex_unlock(&writer->lock);
  return true;
}

void onc_log_writer_add(onc_log_writer *writer, const onc_buffer *line) {
  pthread_mutex_lock(&writer->lock);
  onc_buffer *pending = &writer->pending;
  size_t before = pending->len, half = writer->limit / 2;
  if (!line->failed && line->len <= writer->limit - writer->unwritten)
    onc_buffer_append(pending, onc_buffer_slice(line));
  pending->failed = false;
  writer->unwritten += pending->len - before;
  if (pending->len == before)
    onc_count(writer->dropped, 1);
  else if (before == 0 || (before < half && pending->len >= half))
    pthread_cond_broadcast(&writer->changed);
  pthread_mutex_unlock(&writer->lock);
}

void onc_log_writer_flush(onc_log_writer *writer) {
  pthread_mutex_lock(&writer->lock);
  writer->hurried = true;
  pthread_cond_broadcast(&writer->changed);
  for (onc_time until = onc_now() + LONGEST_FLUSH; writer->unwritten > 0 && onc_now() < until;)
    onc_cond_wait_until(&writer->changed, &writer->lock, until);
  writer->hurried = false;
  pthread_mutex_unlock(&writer->lock);
}

void onc_log_writer_close(onc_log_writer *writer) {
  pthread_mutex_lock(&writer->lock);
  writer->dropped = NULL;
  writer->hurried = true;
  pthread_cond_broadcast(&writer->changed);
  pthread_mutex_unlock(&writer->lock);
}
