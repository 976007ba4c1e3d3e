/* The writer's thread, against files and pipes that work, block or fail. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "log/log_writer.h"
#include "support/check.h"

enum { AUTHORS = 4, LINES = 2000, ROOMY = 8 << 20 };

static void add(onc_log_writer *writer, int author, int number) {
  onc_buffer line = {0};
  onc_buffer_printf(&line, "%d %d %0*d\n", author, number, 1 + number % 300, 0);
  onc_log_writer_add(writer, &line);
  onc_buffer_destroy(&line);
}

/* Returns the number of lines up to the pipe's end. Each must be whole, and in its author's order. */
static int read_lines(int fd) {
  FILE *stream = fdopen(fd, "r");
  int count = 0, next[AUTHORS] = {0};
  for (char line[400]; fgets(line, sizeof line, stream); count++) {
    char *rest = line;
    long author = strtol(rest, &rest, 10), number = strtol(rest, &rest, 10);
    if (!CHECK(author < AUTHORS && number >= next[author])) break;
    if (!CHECK_EQ(strlen(rest), 1 + number % 300 + 2)) break;
    next[author] = (int)number + 1;
  }
  fclose(stream);
  return count;
}

typedef struct {
  onc_log_writer *writer;
  int number;
} author_argument;

static void *add_many(void *argument) {
  const author_argument *self = argument;
  for (int i = 0; i < LINES; i++) add(self->writer, self->number, i);
  return NULL;
}

TEST(threads_and_writers_that_share_a_pipe_never_mix_their_lines) {
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  onc_counter dropped = 0;
  onc_log_writer *writers[] = {onc_log_writer_open(ends[1], ROOMY, &dropped),
                               onc_log_writer_open(ends[1], ROOMY, &dropped)};
  close(ends[1]);
  pthread_t threads[AUTHORS];
  author_argument authors[AUTHORS];
  for (int i = 0; i < AUTHORS; i++) {
    authors[i] = (author_argument){writers[i % 2], i};
    pthread_create(&threads[i], NULL, add_many, &authors[i]);
  }
  for (int i = 0; i < AUTHORS; i++) pthread_join(threads[i], NULL);
  for (size_t i = 0; i < ONC_COUNT(writers); i++) onc_log_writer_close(writers[i]);
  CHECK_EQ(read_lines(ends[0]), AUTHORS * LINES);
  CHECK_EQ(dropped, 0);
}

static void overfill_a_pipe(int flags) {
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  fcntl(ends[1], F_SETFL, flags);
  onc_counter dropped = 0;
  onc_log_writer *writer = onc_log_writer_open(ends[1], 128 * 1024, &dropped);
  close(ends[1]);
  for (int i = 0; i < 10 * LINES; i++) add(writer, 0, i);
  onc_log_writer_flush(writer); /* Gives up. */
  onc_log_writer_close(writer);
  CHECK(dropped > 0);
  CHECK_EQ(read_lines(ends[0]) + (int)dropped, 10 * LINES);
}

TEST(behind_a_blocked_pipe_each_line_is_written_or_counted) { overfill_a_pipe(0); }

TEST(the_same_holds_for_a_pipe_that_does_not_block) { overfill_a_pipe(O_NONBLOCK); }

TEST(lines_for_a_reader_that_has_gone_are_counted_and_a_reopening_recovers) {
  int broken[2], sound[2];
  CHECK_EQ(pipe(broken), 0);
  CHECK_EQ(pipe(sound), 0);
  close(broken[0]);
  onc_counter dropped = 0;
  onc_log_writer *writer = onc_log_writer_open(broken[1], ROOMY, &dropped);
  close(broken[1]);
  for (int i = 0; i < 3; i++) add(writer, 0, i);
  onc_log_writer_flush(writer);
  CHECK_EQ(dropped, 3);

  CHECK(!onc_log_writer_reopen(writer, -1));
  CHECK(onc_log_writer_reopen(writer, sound[1]));
  close(sound[1]);
  add(writer, 0, 3);
  onc_log_writer_close(writer);
  CHECK_EQ(read_lines(sound[0]), 1);
}

TEST(a_bad_descriptor_opens_no_writer) {
  onc_counter dropped = 0;
  CHECK(onc_log_writer_open(-1, ROOMY, &dropped) == NULL);
}
