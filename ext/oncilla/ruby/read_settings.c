/* Turns the settings object into the engine's struct. Ruby has validated the values; nil or false means no
 * limit. */
#include "ruby/binding.h"

#include "http/codings.h"

static VALUE setting(VALUE source, const char *name) { return rb_funcall(source, rb_intern(name), 0); }

static bool read_switch(VALUE source, const char *name) { return RTEST(setting(source, name)); }

static uint64_t read_count(VALUE source, const char *name) {
  VALUE value = setting(source, name);
  return !RTEST(value) || NUM2DBL(value) > (double)ONC_NO_LIMIT ? ONC_NO_LIMIT : NUM2ULL(value);
}

onc_time onc_rb_duration(VALUE seconds) {
  double nanoseconds = !RTEST(seconds) ? (double)ONC_NEVER : NUM2DBL(seconds) * (double)ONC_SECOND;
  if (!(nanoseconds >= 0))
    rb_raise(rb_eArgError, "%+" PRIsVALUE " is no number of seconds from 0 up", seconds);
  return nanoseconds >= (double)ONC_NEVER ? ONC_NEVER : (onc_time)nanoseconds;
}

static uint32_t read_share(VALUE source, const char *name) {
  return (uint32_t)(NUM2DBL(setting(source, name)) * ONC_WHOLE_SHARE + 0.5);
}

static onc_time read_duration(VALUE source, const char *name) {
  return onc_rb_duration(setting(source, name));
}

static const onc_poller_backend *read_poller(VALUE source) {
  VALUE name = setting(source, "poller");
  if (name == ID2SYM(rb_intern("epoll")) && !onc_epoll_backend)
    rb_raise(rb_path2class("Oncilla::BootError"), "this system has no epoll. Use `poller :poll`.");
  return name == ID2SYM(rb_intern("poll")) || !onc_epoll_backend ? &onc_poll_backend : onc_epoll_backend;
}

/* Adds a C string to `lines`, and returns where the next would start. */
static long read_paths(VALUE source, const char *name, VALUE lines) {
  VALUE paths = rb_Array(setting(source, name));
  for (long i = 0; i < RARRAY_LEN(paths); i++) {
    VALUE path = rb_ary_entry(paths, i);
    onc_slice text = onc_rb_slice(StringValue(path));
    if (text.len > 0 && text.bytes[text.len - 1] == '/') text.len--;
    rb_str_cat(lines, text.bytes, (long)text.len);
    rb_str_cat_cstr(lines, "\n");
    RB_GC_GUARD(path);
  }
  return RSTRING_LEN(rb_str_cat(lines, "", 1));
}

static uint64_t read_amount(VALUE source, const char *name) {
  return RB_INTEGER_TYPE_P(setting(source, name)) ? read_count(source, name) : 0;
}

static bool lists(VALUE source, const char *name, const char *item) {
  return RTEST(rb_ary_includes(rb_Array(setting(source, name)), ID2SYM(rb_intern(item))));
}

static void read_proxies(VALUE source, onc_proxies *proxies) {
  VALUE packed = setting(source, "packed_proxies");
  proxies->listed = !NIL_P(packed);
  if (!proxies->listed) return;
  onc_slice bytes = onc_rb_slice(StringValue(packed));
  bytes = onc_slice_take(&bytes, sizeof proxies->networks);
  memcpy(proxies->networks, bytes.bytes, bytes.len);
  proxies->count = bytes.len / sizeof(onc_network);
  RB_GC_GUARD(packed);
}

static void read_edge(VALUE source, onc_settings *settings) {
  settings->requires_proxy_header = lists(source, "proxy_protocol", "required");
  settings->http2_thread_limit = read_amount(source, "http2_thread_limit");
  settings->https_redirect = read_amount(source, "https_redirect");
  settings->min_data_rate = read_amount(source, "data_rate_floor");
  settings->response_cache = read_amount(source, "response_cache");
  for (int coding = 0; coding < ONC_IDENTITY; coding++)
    settings->codings |= (unsigned)lists(source, "compress", onc_coding_name((onc_coding)coding)) << coding;
  settings->logs_request_id = lists(source, "access_log_fields", "request_id");
  settings->logs_trace_id = lists(source, "access_log_fields", "trace_id");
  settings->logs_client = lists(source, "access_log_fields", "client");
  read_proxies(source, &settings->proxies);
}

VALUE onc_rb_read_settings(VALUE source, onc_settings *settings) {
#define READ(kind, name) settings->name = read_##kind(source, #name);
  ONC_SETTINGS(READ)
#undef READ
#define READ(kind, name) settings->policy.name = read_##kind(source, #name);
  ONC_POLICY_SETTINGS(READ)
#undef READ
  settings->limits = (onc_limits){.target = read_count(source, "target_limit"),
                                  .head = read_count(source, "head_limit"),
                                  .fields = read_count(source, "field_limit"),
                                  .body = read_count(source, "http_content_length_limit")};
  read_edge(source, settings);
  settings->poller = read_poller(source);
  settings->json_access_log = setting(source, "access_log_format") == ID2SYM(rb_intern("json"));
  VALUE spool_dir = setting(source, "spool_dir"), text = rb_str_new(NULL, 0);
  long second = read_paths(source, "health_checks", text), third = read_paths(source, "long_polls", text);
  long fourth = read_paths(source, "access_log_filter", text),
       fifth = read_paths(source, "http1_paths", text);
  rb_str_cat_cstr(text, StringValueCStr(spool_dir));
  RB_GC_GUARD(spool_dir);
  rb_str_cat(text, "", 1);
  settings->health_paths = RSTRING_PTR(text);
  settings->long_poll_paths = RSTRING_PTR(text) + second;
  settings->secret_words = RSTRING_PTR(text) + third;
  settings->http1_paths = RSTRING_PTR(text) + fourth;
  settings->spool_dir = RSTRING_PTR(text) + fifth;
  return text;
}
