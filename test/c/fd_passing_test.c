/* Descriptor passing: none is leaked, and none is lost for want of a number. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "io/descriptor.h"
#include "io/fd_passing.h"
#include "support/check.h"

/* A channel with one message in it, which holds the only write end of `pipe`. */
typedef struct {
  int ends[2], pipe;
} channel;

static channel loaded_channel(void) {
  channel made = {0};
  int pipe[2] = {-1, -1};
  CHECK(onc_fd_passing_open(made.ends) && onc_pipe(pipe));
  CHECK(onc_fd_passing_send(made.ends[1], ONC_LITERAL("four"), pipe[1]));
  close(pipe[1]);
  made.pipe = pipe[0];
  return made;
}

/* Destroys the channel. */
static bool all_copies_are_closed(channel used) {
  bool closed = read(used.pipe, &(char){0}, 1) == 0;
  close(used.pipe);
  close(used.ends[0]);
  close(used.ends[1]);
  return closed;
}

static rlim_t limit_descriptors(rlim_t most) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, limit.rlim_max}) == 0);
  return limit.rlim_cur;
}

TEST(a_message_brings_a_descriptor_that_exec_closes) {
  channel used = loaded_channel();
  int fd;
  CHECK_EQ(onc_fd_passing_receive(used.ends[0], (char[4]){0}, 4, &fd), 4);
  CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  onc_close(&fd);
  CHECK(all_copies_are_closed(used));
}

TEST(a_message_that_is_cut_short_brings_no_descriptor) {
  channel used = loaded_channel();
  int fd;
  CHECK_EQ(onc_fd_passing_receive(used.ends[0], (char[3]){0}, 3, &fd), 3);
  CHECK_EQ(fd, -1);
  CHECK(all_copies_are_closed(used));
}

TEST(a_message_waits_while_no_number_is_free) {
  channel used = loaded_channel();
  int fd;
  rlim_t usual = limit_descriptors((rlim_t)used.ends[0] + 1);
  bool waited = onc_fd_passing_receive(used.ends[0], (char[4]){0}, 4, &fd) < 0 && errno == EMFILE;
  limit_descriptors(usual);
  CHECK(waited);
  CHECK(onc_fd_passing_receive(used.ends[0], (char[4]){0}, 4, &fd) == 4 && fd >= 0);
  onc_close(&fd);
  CHECK(all_copies_are_closed(used));
}

TEST(a_failure_to_open_leaves_nothing_to_close) {
  int ends[2] = {STDIN_FILENO, STDOUT_FILENO};
  rlim_t usual = limit_descriptors(0);
  bool opened = onc_fd_passing_open(ends);
  limit_descriptors(usual);
  CHECK(!opened && ends[0] == -1 && ends[1] == -1);
}
