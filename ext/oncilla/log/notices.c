#include "log/notices.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void onc_notify(onc_notices *notices, onc_notice_kind kind, uint64_t serial, const char *format, ...) {
  char line[512]; /* POSIX writes this much to a pipe whole or not at all. */
  size_t prefix = (size_t)snprintf(line, sizeof line, "%c%" PRIu64 " ", kind, serial);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
  va_end(arguments);
  size_t len = strlen(line);
  line[len] = '\n';
  (void)!write(notices->fd, line, len + 1);
}

/* These lines take the GVL, which an overloaded worker can least spare. A second's worth passes at once. */
void onc_log_client_error(onc_notices *notices, const char *format, ...) {
  onc_time per_second = (onc_time)notices->client_errors_per_second, now = onc_now();
  if (per_second == 0 || notices->next_client_error >= now + ONC_SECOND) {
    notices->left_out++;
    return;
  }
  notices->next_client_error = onc_later(notices->next_client_error, now) + ONC_SECOND / per_second;
  char others[64] = "";
  if (notices->left_out > 0)
    snprintf(others, sizeof others, " %" PRIu64 " warnings before it were left out.", notices->left_out);
  notices->left_out = 0;
  char text[400];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  onc_warn(notices, "%s%s", text, others);
}
