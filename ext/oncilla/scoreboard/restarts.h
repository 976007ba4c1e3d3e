/* Which release serves, and how its restarts have gone. It is part of the scoreboard, so it outlasts exec. */
#ifndef ONC_SCOREBOARD_RESTARTS_H
#define ONC_SCOREBOARD_RESTARTS_H

#include "base/buffer.h"
#include "base/histogram.h"

#define ONC_TEXT_ROOM 2000

/* UTF-8 with no control character but the newline. A writer fills the copy that is not current, so one that
 * dies halfway leaves the former text. */
typedef struct {
  _Atomic uint32_t current, len[2];
  _Atomic char bytes[2][ONC_TEXT_ROOM];
} onc_shared_text;

#define ONC_RESTART_STATES(X) X(none) X(running) X(succeeded) X(failed)
/* What the latest restart is doing or came to, and the error of the release that did not boot. */
#define ONC_RESTART_TEXTS(X) X(release) X(stage) X(cause)

#define ONC_ENUMERATE(name) ONC_RESTART_##name,
typedef enum { ONC_RESTART_STATES(ONC_ENUMERATE) ONC_RESTART_STATE_COUNT } onc_restart_state;
typedef enum { ONC_RESTART_TEXTS(ONC_ENUMERATE) ONC_RESTART_TEXT_COUNT } onc_restart_text;
#undef ONC_ENUMERATE

typedef struct {
  _Atomic onc_restart_state state;
  onc_counter entered[ONC_RESTART_STATE_COUNT]; /* How often. */
  onc_shared_text texts[ONC_RESTART_TEXT_COUNT];
} onc_restarts;

/* Cuts off what does not fit. */
void onc_shared_text_write(onc_shared_text *text, onc_slice bytes);
void onc_shared_text_read(onc_shared_text *text, onc_buffer *out);
/* In double quotes, with the escapes that JSON and Prometheus have in common. */
void onc_shared_text_quote(onc_shared_text *text, onc_buffer *out);

void onc_restarts_enter(onc_restarts *restarts, onc_restart_state state);
/* One line of JSON, as docs/control.md describes it. */
void onc_restarts_describe(onc_restarts *restarts, onc_buffer *out);

#endif
