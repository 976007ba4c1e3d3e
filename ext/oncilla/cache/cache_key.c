#include "cache/cache_key.h"

#include "http/forwarding.h"

static bool is_personal(onc_slice name) {
  return ONC_SPELLS(name, "authorization") || onc_names_field(name, ONC_LITERAL("proxy-authorization"));
}

/* RFC 9111 4.3.2: these two are for the origin to judge. */
static bool is_for_the_app(onc_slice name) {
  return ONC_SPELLS(name, "upgrade") || ONC_SPELLS(name, "if-match") ||
         ONC_SPELLS(name, "if-unmodified-since");
}

onc_cache_traits onc_cache_traits_of(const onc_request *request, const char *head) {
  onc_cache_traits traits = {0};
  if (request->chunked || request->content_length > 0 ||
      !(request->is_head || onc_slice_equals(onc_span_in(head, request->method), ONC_LITERAL("GET"))))
    return traits;
  onc_slice fields = onc_span_in(head, request->fields);
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);) {
    if (is_personal(name) || is_for_the_app(name)) return traits;
    traits.cookies |= ONC_SPELLS(name, "cookie");
    traits.conditional |= ONC_SPELLS(name, "if-none-match") || ONC_SPELLS(name, "if-modified-since");
  }
  traits.shareable = true;
  return traits;
}

/* No name has a colon, and no value a newline. An underscore stays, since such a line may count for less. */
static void append_line(onc_buffer *out, onc_slice name, onc_slice value) {
  if (!onc_buffer_reserve(out, name.len)) return;
  for (size_t i = 0; i < name.len; i++) out->bytes[out->len++] = onc_lowercase(name.bytes[i]);
  ONC_APPEND(out, ":");
  onc_buffer_append(out, value);
  ONC_APPEND(out, "\n");
}

void onc_cache_key(onc_buffer *key, const onc_request *request, const char *head, bool secure) {
  append_line(key, secure ? ONC_LITERAL("https") : ONC_LITERAL("http"),
              onc_span_in(head, request->authority));
  append_line(key, ONC_LITERAL("target"), onc_span_in(head, request->target));
  onc_slice fields = onc_span_in(head, request->fields);
  for (onc_slice name, value; onc_next_believed_field(request, &fields, &name, &value);)
    if (onc_field_is_forwarded(name) && !onc_names_field(name, ONC_LITERAL("x-forwarded-for")))
      append_line(key, name, value);
}

void onc_cache_variant(onc_buffer *variant, const onc_request *request, const char *head, onc_slice names) {
  for (onc_slice wanted; onc_next_item(&names, &wanted);) {
    onc_slice fields = onc_span_in(head, request->fields);
    for (onc_slice name, value; onc_next_believed_field(request, &fields, &name, &value);)
      if (onc_names_field(name, wanted)) append_line(variant, name, value);
  }
}
