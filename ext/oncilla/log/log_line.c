#include "log/log_line.h"

/* Written lengths at which text is cut, so that a whole line stays within ONC_LONGEST_LINE. */
#define LONGEST_NAME 256
#define LONGEST_PATH 1280

/* Percent-encoding leaves a URL's meaning as it is, and is safe in both formats and on a terminal. */
static void append_text(onc_buffer *line, onc_slice text, size_t most) {
  size_t end = line->len + most;
  for (size_t i = 0; i < text.len && line->len < end; i++) {
    unsigned char byte = (unsigned char)text.bytes[i];
    if (byte > ' ' && byte <= '~' && byte != '"' && byte != '\\')
      onc_buffer_append(line, (onc_slice){&text.bytes[i], 1});
    else
      onc_buffer_printf(line, "%%%02X", byte);
  }
}

static struct tm calendar(onc_time at) {
  time_t seconds = (time_t)(at / ONC_SECOND);
  struct tm parts = {0};
  gmtime_r(&seconds, &parts);
  return parts;
}

static void append_time(onc_buffer *line, const char *prefix, onc_time time, int places) {
  onc_buffer_append(line, onc_slice_of(prefix));
  onc_buffer_append_fixed(line, (uint64_t)(onc_later(time, 0) / ONC_MICROSECOND), places);
}

static void append_request_line(onc_buffer *line, const onc_log_entry *entry) {
  append_text(line, entry->method, LONGEST_NAME);
  ONC_APPEND(line, " ");
  append_text(line, entry->path, LONGEST_PATH);
  if (entry->query.len > 0) ONC_APPEND(line, "?");
  append_text(line, entry->query, LONGEST_PATH);
  onc_buffer_append(line, onc_slice_of(entry->http2    ? " HTTP/2.0"
                                       : entry->http11 ? " HTTP/1.1"
                                                       : " HTTP/1.0"));
}

static void append_pair(onc_buffer *line, const char *prefix, onc_slice text) {
  if (text.len > 0) onc_buffer_append(line, onc_slice_of(prefix));
  append_text(line, text, ONC_LONGEST_ID);
}

void onc_log_line_common(onc_buffer *line, const onc_log_entry *entry) {
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  struct tm at = calendar(entry->at);
  append_text(line, entry->address, LONGEST_NAME);
  onc_buffer_printf(line, " - - [%02d/%.3s/%04d:%02d:%02d:%02d +0000] \"", at.tm_mday,
                    &months[(size_t)at.tm_mon * 3], at.tm_year + 1900, at.tm_hour, at.tm_min, at.tm_sec);
  if (entry->method.len > 0)
    append_request_line(line, entry);
  else
    ONC_APPEND(line, "-");
  onc_buffer_printf(line, "\" %d ", entry->status);
  if (entry->bytes > 0)
    onc_buffer_append_decimal(line, entry->bytes);
  else
    ONC_APPEND(line, "-");
  append_time(line, " ", entry->duration, 6);
  append_time(line, " queue=", entry->timing.queue, 6);
  if (entry->ran && entry->settings->sees_gvl) {
    append_time(line, " run=", entry->timing.gvl[ONC_GVL_RUNNING], 6);
    append_time(line, " idle=", entry->timing.gvl[ONC_GVL_IDLE], 6);
    append_time(line, " stall=", entry->timing.gvl[ONC_GVL_STALLED], 6);
  }
  if (entry->cached) ONC_APPEND(line, " cached=true");
  append_pair(line, " client=", entry->client);
  append_pair(line, " request_id=", entry->request_id);
  append_pair(line, " trace_id=", entry->trace_id);
  ONC_APPEND(line, "\n");
}

static void append_string(onc_buffer *line, const char *prefix, onc_slice text, size_t most) {
  if (text.len == 0) return;
  onc_buffer_append(line, onc_slice_of(prefix));
  ONC_APPEND(line, "\"");
  append_text(line, text, most);
  ONC_APPEND(line, "\"");
}

static void append_number(onc_buffer *line, const char *prefix, uint64_t number) {
  onc_buffer_append(line, onc_slice_of(prefix));
  onc_buffer_append_decimal(line, number);
}

static void append_interpreter(onc_buffer *line, const onc_interpreter *interpreter) {
  onc_buffer_append(line, onc_slice_of(interpreter->yjit ? ",\"yjit\":true" : ",\"yjit\":false"));
  if (interpreter->heap_slots[0] == 0) return;
  for (int heap = 0; heap < ONC_HEAPS; heap++)
    append_number(line, heap == 0 ? ",\"heap_slots\":[" : ",", interpreter->heap_slots[heap]);
  ONC_APPEND(line, "]");
}

static void append_run(onc_buffer *line, const onc_log_entry *entry) {
  const onc_time *gvl = entry->timing.gvl;
  append_time(line, ",\"app_ms\":", gvl[ONC_GVL_RUNNING] + gvl[ONC_GVL_IDLE] + gvl[ONC_GVL_STALLED], 3);
  if (entry->settings->sees_gvl) {
    append_time(line, ",\"run_ms\":", gvl[ONC_GVL_RUNNING], 3);
    append_time(line, ",\"idle_ms\":", gvl[ONC_GVL_IDLE], 3);
    append_time(line, ",\"stall_ms\":", gvl[ONC_GVL_STALLED], 3);
    append_time(line, ",\"ceiling_ms\":", entry->queue_at_ceiling, 3);
  }
  append_time(line, ",\"cpu_ms\":", entry->timing.cpu, 3);
  append_time(line, ",\"gc_ms\":", entry->timing.gc, 3);
  if (entry->timing.gc > 0 && entry->interpreter) append_interpreter(line, entry->interpreter);
  append_time(line, ",\"expected_ms\":", entry->expected, 3);
  append_time(line, ",\"held_back_ms\":", entry->held_back, 3);
}

static void begin_json(onc_buffer *line, const onc_log_entry *entry) {
  struct tm at = calendar(entry->at);
  onc_buffer_printf(
      line, "{\"oncilla\":" ONC_LOG_FORMAT_VERSION ",\"time\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ\"",
      at.tm_year + 1900, at.tm_mon + 1, at.tm_mday, at.tm_hour, at.tm_min, at.tm_sec,
      (int)(entry->at / ONC_MILLISECOND % 1000));
  append_number(line, ",\"worker\":", entry->worker);
  append_string(line, ",\"method\":", entry->method, LONGEST_NAME);
  append_string(line, ",\"route\":", entry->route, LONGEST_NAME);
  append_number(line, ",\"status\":", (uint64_t)entry->status);
  append_time(line, ",\"duration_ms\":", entry->duration, 3);
  append_time(line, ",\"queue_ms\":", entry->timing.queue, 3);
  if (entry->ran) append_run(line, entry);
  append_number(line, ",\"threads\":", entry->threads);
  onc_buffer_append(line, onc_slice_of(entry->settings->policy.gvl_admission ? ",\"admission\":true"
                                                                             : ",\"admission\":false"));
  if (entry->health) ONC_APPEND(line, ",\"health\":true");
  if (entry->streamed) ONC_APPEND(line, ",\"stream\":true");
  if (entry->streams > 0) append_number(line, ",\"streams\":", entry->streams);
  if (entry->websockets > 0) append_number(line, ",\"websockets\":", entry->websockets);
  append_number(line, ",\"workers\":", entry->settings->workers);
  ONC_APPEND(line, ",\"saturation\":");
  onc_buffer_append_fixed(line, entry->saturation, 3);
}

void onc_log_line_json(onc_buffer *line, const onc_log_entry *entry) {
  begin_json(line, entry);
  append_string(line, ",\"address\":", entry->address, LONGEST_NAME);
  append_string(line, ",\"client\":", entry->client, ONC_LONGEST_ID);
  append_string(line, ",\"request_id\":", entry->request_id, ONC_LONGEST_ID);
  append_string(line, ",\"trace_id\":", entry->trace_id, ONC_LONGEST_ID);
  if (entry->cached) ONC_APPEND(line, ",\"cached\":true");
  append_string(line, ",\"path\":", entry->path, LONGEST_PATH);
  append_string(line, ",\"query\":", entry->query, LONGEST_PATH);
  append_number(line, ",\"bytes\":", entry->bytes);
  ONC_APPEND(line, "}\n");
}

void onc_log_line_gvl(onc_buffer *line, const onc_log_entry *entry) {
  begin_json(line, entry);
  if (entry->settings->gvl_log_sample < ONC_WHOLE_SHARE) {
    ONC_APPEND(line, ",\"sample\":");
    onc_buffer_append_fixed(line, entry->settings->gvl_log_sample, 6);
  }
  ONC_APPEND(line, "}\n");
}
