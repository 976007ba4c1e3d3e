/* What the I/O thread has to say in the server's log. It cannot wait for that, so it writes lines to a pipe
 * that Ruby reads, and drops those that do not fit. I/O thread only. */
#ifndef ONC_LOG_NOTICES_H
#define ONC_LOG_NOTICES_H

#include "base/clock.h"

/* The first byte of a line. A request's serial number, a space and the text follow. */
typedef enum {
  ONC_NOTICE_WARNING = 'W',
  ONC_NOTICE_TIMED_OUT = 'T',
  ONC_NOTICE_OVERDUE = 'O',
  ONC_NOTICE_BORROWER = 'B',
  ONC_NOTICE_STREAM_LIMIT = 'L',
  ONC_NOTICE_STUCK = 'S',
  ONC_NOTICE_UNSTUCK = 'U'
} onc_notice_kind;

typedef struct {
  int fd;
  uint64_t client_errors_per_second;
  onc_time next_client_error;
  uint64_t left_out;
} onc_notices;

__attribute__((format(printf, 4, 5))) void onc_notify(onc_notices *notices, onc_notice_kind kind,
                                                      uint64_t serial, const char *format, ...);
#define onc_warn(notices, ...) onc_notify(notices, ONC_NOTICE_WARNING, 0, __VA_ARGS__)

/* A warning that clients can cause at will, and that is therefore limited in rate. */
__attribute__((format(printf, 2, 3))) void onc_log_client_error(onc_notices *notices, const char *format,
                                                                ...);

#endif
