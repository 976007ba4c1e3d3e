#include "http/conditions.h"

#include "http/date.h"

static bool is_weak(onc_slice tag) { return tag.len > 2 && tag.bytes[0] == 'W' && tag.bytes[1] == '/'; }

static onc_slice opaque_part(onc_slice tag) {
  if (is_weak(tag)) onc_slice_take(&tag, 2);
  return tag;
}

/* A tag may hold commas. Some apps leave its quotes out. */
static onc_slice next_tag(onc_slice *list) {
  size_t end = 0;
  for (bool quoted = false; end < list->len && (quoted || list->bytes[end] != ','); end++)
    quoted ^= list->bytes[end] == '"';
  onc_slice tag = onc_trim(onc_slice_take(list, end));
  onc_slice_take(list, 1);
  return tag;
}

/* 13.1.2, by the weak comparison. */
static bool lists_tag(onc_slice list, onc_slice etag) {
  while (list.len > 0) {
    onc_slice tag = next_tag(&list);
    if (ONC_SPELLS(tag, "*") || (etag.len > 0 && onc_slice_equals(opaque_part(tag), opaque_part(etag))))
      return true;
  }
  return false;
}

/* 13.1.3 */
static bool unmodified_since(onc_slice date, onc_slice last_modified) {
  uint64_t modified = onc_http_date_order(last_modified);
  return last_modified.len > 0 &&
         (onc_slice_equals(date, last_modified) || (modified > 0 && modified <= onc_http_date_order(date)));
}

/* 13.1.5 */
static bool still_holds(onc_slice validator, onc_representation whole) {
  return validator.len > 0 && !is_weak(validator) &&
         (onc_slice_equals(validator, whole.etag) || onc_slice_equals(validator, whole.last_modified));
}

/* 14.1.2. A range that is malformed is ignored. */
static onc_selection select_range(onc_slice range, onc_selection all) {
  if (!onc_slice_starts(range, ONC_LITERAL("bytes=")) || all.len == 0) return all;
  onc_slice_take(&range, strlen("bytes="));
  if (!memchr(range.bytes, '-', range.len)) return all;
  onc_slice from = onc_trim(onc_slice_split(&range, '-'));
  uint64_t first = 0, last = UINT64_MAX;
  if ((from.len > 0 && !onc_parse_decimal(from, &first)) ||
      ((range.len > 0 || from.len == 0) && !onc_parse_decimal(range, &last)) || last < first)
    return all;
  if (from.len == 0) {
    first = last < all.len ? all.len - last : 0;
    last = UINT64_MAX;
  }
  if (first >= all.len) return (onc_selection){.status = 416};
  return (onc_selection){206, first, (last < all.len ? last + 1 : all.len) - first};
}

/* 13.2.2 */
onc_selection onc_select(const onc_request *request, const char *head, onc_representation whole) {
  onc_slice fields = onc_span_in(head, request->fields), since = {0}, range = {0};
  bool has_tags = false, matched = false, range_holds = !request->is_head;
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);) {
    if (ONC_SPELLS(name, "if-none-match")) {
      has_tags = true;
      matched |= lists_tag(value, whole.etag);
    } else if (ONC_SPELLS(name, "if-modified-since")) {
      since = value;
    } else if (ONC_SPELLS(name, "range")) {
      range = value;
    } else if (ONC_SPELLS(name, "if-range") || ONC_SPELLS(name, "if-match") ||
               ONC_SPELLS(name, "if-unmodified-since")) {
      range_holds &= still_holds(value, whole);
    }
  }
  if (has_tags ? matched : since.len > 0 && unmodified_since(since, whole.last_modified))
    return (onc_selection){.status = 304};
  onc_selection all = {200, 0, whole.size};
  return range_holds ? select_range(range, all) : all;
}
