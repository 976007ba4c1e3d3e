#include "http/date.h"

#include <stdio.h>

/* strftime would follow the app's locale. */
static const char days[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                 "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

uint64_t onc_http_date_order(onc_slice text) {
  const onc_slice form = ONC_LITERAL("???, ## ??? #### ##:##:## GMT");
  if (text.len != form.len) return 0;
  for (size_t i = 0; i < form.len; i++) {
    char c = text.bytes[i];
    if (form.bytes[i] == '#' ? c < '0' || c > '9' : form.bytes[i] != '?' && c != form.bytes[i]) return 0;
  }
  uint64_t month = 0, order = 0;
  while (month < ONC_COUNT(months) && memcmp(text.bytes + 8, months[month], 3) != 0) month++;
  if (month == ONC_COUNT(months)) return 0;
  for (size_t at = 12; at < 16; at++) order = order * 10 + (uint64_t)(text.bytes[at] - '0');
  order = order * 12 + month;
  static const size_t rest[] = {5, 6, 17, 18, 20, 21, 23, 24};
  for (size_t i = 0; i < ONC_COUNT(rest); i++) order = order * 10 + (uint64_t)(text.bytes[rest[i]] - '0');
  return order;
}

onc_slice onc_http_date(time_t time) {
  static _Thread_local struct {
    time_t time;
    size_t len;
    char text[80];
  } cached;

  struct tm utc;
  if ((cached.len == 0 || cached.time != time) && gmtime_r(&time, &utc)) {
    cached.time = time;
    cached.len = (size_t)snprintf(cached.text, sizeof cached.text, "%s, %02d %s %04d %02d:%02d:%02d GMT",
                                  days[utc.tm_wday], utc.tm_mday, months[utc.tm_mon], utc.tm_year + 1900,
                                  utc.tm_hour, utc.tm_min, utc.tm_sec);
  }
  return (onc_slice){cached.text, cached.len};
}
