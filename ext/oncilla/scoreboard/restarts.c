#include "scoreboard/restarts.h"

#include <inttypes.h>

#define NAME_OF(name) #name,

void onc_shared_text_write(onc_shared_text *text, onc_slice bytes) {
  uint32_t spare = text->current == 0;
  size_t len = bytes.len < ONC_TEXT_ROOM ? bytes.len : ONC_TEXT_ROOM;
  while (len > 0 && len < bytes.len && (bytes.bytes[len] & 0xC0) == 0x80) len--; /* Within a character. */
  for (size_t i = 0; i < len; i++) text->bytes[spare][i] = bytes.bytes[i];
  text->len[spare] = (uint32_t)len;
  text->current = spare;
}

void onc_shared_text_read(onc_shared_text *text, onc_buffer *out) {
  uint32_t current = text->current != 0, len = text->len[current];
  for (uint32_t i = 0; i < len && i < ONC_TEXT_ROOM; i++)
    onc_buffer_append(out, (onc_slice){&(char){text->bytes[current][i]}, 1});
}

void onc_shared_text_quote(onc_shared_text *text, onc_buffer *out) {
  onc_buffer plain = {0};
  onc_shared_text_read(text, &plain);
  ONC_APPEND(out, "\"");
  for (size_t i = 0; i < plain.len; i++) {
    char byte = plain.bytes[i];
    if (byte == '"' || byte == '\\' || byte == '\n') ONC_APPEND(out, "\\");
    onc_buffer_append(out, byte == '\n' ? ONC_LITERAL("n") : (onc_slice){&byte, 1});
  }
  ONC_APPEND(out, "\"");
  onc_buffer_destroy(&plain);
}

/* The state changes before its count, and is read after it. So no reader takes the outcome of one restart for
 * that of the next. */
void onc_restarts_enter(onc_restarts *restarts, onc_restart_state state) {
  restarts->state = state;
  restarts->entered[state]++;
}

void onc_restarts_describe(onc_restarts *restarts, onc_buffer *out) {
  static const char *const states[] = {ONC_RESTART_STATES(NAME_OF)};
  static const char *const texts[] = {ONC_RESTART_TEXTS(NAME_OF)};
  uint64_t number = restarts->entered[ONC_RESTART_running];
  onc_buffer_printf(out, "{\"kind\":\"restart\",\"number\":%" PRIu64 ",\"state\":\"%s\"", number,
                    states[restarts->state % ONC_RESTART_STATE_COUNT]);
  for (int i = 0; i < ONC_RESTART_TEXT_COUNT; i++) {
    onc_buffer_printf(out, ",\"%s\":", texts[i]);
    onc_shared_text_quote(&restarts->texts[i], out);
  }
  ONC_APPEND(out, "}\n");
}
