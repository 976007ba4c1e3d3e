/* Builds the Rack env. Keys are interned. Values are new and unfrozen, because apps change them in place.
 *
 * Adding a key to a Hash costs more than making its value. So the keys of every request are in a template,
 * each with its number as its value, and a copy of that gets its values in place: no hashing, no growing. */
#include "ruby/binding.h"

#include <ruby/encoding.h>
#include <ruby/version.h>

/* Room for the template's keys and a browser's fields. */
#define USUAL_ENV_SIZE 48

#define USUAL_KEYS(X)                            \
  X(REQUEST_METHOD, "REQUEST_METHOD")            \
  X(REQUEST_URI, "REQUEST_URI")                  \
  X(REQUEST_PATH, "REQUEST_PATH")                \
  X(SCRIPT_NAME, "SCRIPT_NAME")                  \
  X(PATH_INFO, "PATH_INFO")                      \
  X(QUERY_STRING, "QUERY_STRING")                \
  X(SERVER_PROTOCOL, "SERVER_PROTOCOL")          \
  X(SERVER_NAME, "SERVER_NAME")                  \
  X(SERVER_PORT, "SERVER_PORT")                  \
  X(SERVER_SOFTWARE, "SERVER_SOFTWARE")          \
  X(GATEWAY_INTERFACE, "GATEWAY_INTERFACE")      \
  X(REMOTE_ADDR, "REMOTE_ADDR")                  \
  X(HTTP_HOST, "HTTP_HOST")                      \
  X(URL_SCHEME, "rack.url_scheme")               \
  X(AFTER_REPLY, "rack.after_reply")             \
  X(RESPONSE_FINISHED, "rack.response_finished") \
  X(QUEUE_TIME, "oncilla.queue_time")            \
  X(BODY_WAIT, "puma.request_body_wait")

#define KEYS(X)                             \
  USUAL_KEYS(X)                             \
  X(CONTENT_LENGTH, "CONTENT_LENGTH")       \
  X(CONTENT_TYPE, "CONTENT_TYPE")           \
  X(HTTP_VERSION, "HTTP_VERSION")           \
  X(HTTPS, "HTTPS")                         \
  X(FRAGMENT, "FRAGMENT")                   \
  X(UNDERSCORED, "puma.underscore_headers") \
  X(PROTOCOL, "rack.protocol")

#define KEY_NAME(name, text) name,
enum { KEYS(KEY_NAME) KEY_COUNT };
static VALUE keys[KEY_COUNT];

/* Interning a key costs more than the rest of its field, and clients send the same few names. */
#define KNOWN_FIELDS 256
#define LONGEST_KNOWN_FIELD 64
static VALUE known_fields[KNOWN_FIELDS];

static VALUE intern(onc_slice text) {
  return rb_enc_interned_str(text.bytes, (long)text.len, rb_utf8_encoding());
}

void onc_rb_prepare_env(void) {
#define KEY_INIT(name, text)       \
  rb_global_variable(&keys[name]); \
  keys[name] = intern(ONC_LITERAL(text));
  KEYS(KEY_INIT)
  for (size_t i = 0; i < KNOWN_FIELDS; i++) rb_global_variable(&known_fields[i]);
}

VALUE onc_rb_env_template(VALUE shared) {
#if RUBY_API_VERSION_CODE >= 30200
  VALUE template = rb_hash_update_by(rb_hash_new_capa(USUAL_ENV_SIZE), shared, NULL);
#else
  VALUE template = rb_hash_dup(shared);
#endif
#define KEY_SLOT(name, text) rb_hash_aset(template, keys[name], INT2FIX(name));
  USUAL_KEYS(KEY_SLOT)
  return rb_obj_freeze(template);
}

static VALUE ascii(const char *text) { return rb_utf8_str_new(text, (long)strlen(text)); }

/* HTTP_ and the name in capitals, with underscores for dashes (RFC 3875 4.1.18). */
static VALUE field_key(onc_slice name) {
  if (ONC_SPELLS(name, "content-type")) return keys[CONTENT_TYPE];
  VALUE storage;
  size_t prefix = strlen("HTTP_");
  char *text = ALLOCV(storage, prefix + name.len);
  memcpy(text, "HTTP_", prefix); // NOLINT(bugprone-not-null-terminated-result)
  size_t hash = 0;
  for (size_t i = 0; i < name.len; i++) {
    text[prefix + i] = (char)(name.bytes[i] == '-' ? '_' : rb_toupper(name.bytes[i]));
    hash = hash * 33 + (size_t)text[prefix + i];
  }
  onc_slice spelling = {text, prefix + name.len};
  VALUE *known = &known_fields[hash % KNOWN_FIELDS], key = *known;
  if (!key || !onc_slice_equals(onc_rb_slice(key), spelling)) key = intern(spelling);
  if (name.len <= LONGEST_KNOWN_FIELD) *known = key;
  ALLOCV_END(storage);
  return key;
}

static int keep_first(st_data_t *key, st_data_t *value, st_data_t other, int existing) {
  (void)key;
  if (!existing || !RB_TYPE_P(*value, T_STRING)) *value = *(VALUE *)other;
  *(VALUE *)other = *value;
  return ST_CONTINUE;
}

/* With one look at the table. As in onc_rb_build_env, no write barrier is owed. */
static void add_field(VALUE fields, onc_slice name, onc_slice value) {
  VALUE key = field_key(name), own = onc_rb_binary(value), first = own;
  st_update(RHASH_TBL(fields), key, keep_first, (st_data_t)&first);
  if (first == own) return;
  rb_str_cat_cstr(first, ONC_SPELLS(name, "cookie") ? "; " : ", "); /* RFC 9113 8.2.3, RFC 9110 5.3 */
  rb_str_cat(first, value.bytes, (long)value.len);
}

static int add_unless_present(VALUE key, VALUE value, VALUE env) {
  if (NIL_P(rb_hash_lookup(env, key))) rb_hash_aset(env, key, value);
  return ST_CONTINUE;
}

static VALUE list_at(VALUE env, int key) {
  VALUE list = rb_hash_lookup(env, keys[key]);
  return RB_TYPE_P(list, T_ARRAY) ? list : rb_hash_aset(env, keys[key], rb_ary_new());
}

/* So that an app can audit such names before it turns allow_underscore_headers off. */
static void note_underscored(VALUE env, onc_slice name) {
  VALUE names = list_at(env, UNDERSCORED);
  VALUE capitals = rb_funcall(onc_rb_binary(name), rb_intern("upcase"), 0);
  if (!RTEST(rb_ary_includes(names, capitals))) rb_ary_push(names, capitals);
}

static void add_protocols(VALUE env, onc_slice list) {
  VALUE protocols = list_at(env, PROTOCOL);
  for (onc_slice item; onc_next_item(&list, &item);) rb_ary_push(protocols, onc_rb_binary(item));
}

/* The server has consumed or replaced these, and a twin with underscores must not pass for one of them. */
static bool withheld(onc_slice name) {
  return ONC_SPELLS(name, "host") || ONC_SPELLS(name, "content-length") || ONC_SPELLS(name, "content_type") ||
         ONC_SPELLS(name, "transfer-encoding");
}

/* X_A has the same key as X-A, and counts only in its absence: otherwise a client could add to what a proxy
 * has set. */
static void add_fields(VALUE env, const onc_exchange *exchange) {
  VALUE underscored = Qnil;
  onc_slice fields = onc_span_in(exchange->head, exchange->request.fields);
  for (onc_slice name, value; onc_next_believed_field(&exchange->request, &fields, &name, &value);) {
    bool has_underscore = memchr(name.bytes, '_', name.len) != NULL;
    if (has_underscore) note_underscored(env, name);
    if (withheld(name)) continue;
    if (has_underscore) {
      if (!exchange->context->settings.allow_underscore_headers) continue;
      if (NIL_P(underscored)) underscored = rb_hash_new();
      add_field(underscored, name, value);
      continue;
    }
    add_field(env, name, value);
    if (exchange->request.http11 && ONC_SPELLS(name, "upgrade")) add_protocols(env, value);
  }
  if (!NIL_P(underscored)) rb_hash_foreach(underscored, add_unless_present, env);
}

static VALUE part(const onc_exchange *exchange, onc_span span) {
  return onc_rb_binary(onc_span_in(exchange->head, span));
}

static VALUE part_or(const onc_exchange *exchange, onc_span span, const char *fallback) {
  return span.len > 0 ? part(exchange, span) : ascii(fallback);
}

static void split_off_fragment(VALUE env, const onc_exchange *exchange) {
  onc_slice rest = onc_span_in(exchange->head, exchange->request.target);
  if (!memchr(rest.bytes, '#', rest.len)) return;
  rb_hash_aset(env, keys[REQUEST_URI], onc_rb_binary(onc_slice_split(&rest, '#')));
  rb_hash_aset(env, keys[FRAGMENT], onc_rb_binary(rest));
}

static VALUE protocol_of(const onc_exchange *exchange) {
  return ascii(exchange->request.http2 ? "HTTP/2" : exchange->request.http11 ? "HTTP/1.1" : "HTTP/1.0");
}

typedef struct {
  const onc_exchange *exchange;
  bool https;
} env_source;

static VALUE usual_value(const env_source *source, int key) {
  const onc_exchange *exchange = source->exchange;
  const onc_request *request = &exchange->request;
  switch (key) {
  case REQUEST_METHOD: return part(exchange, request->method);
  case REQUEST_URI: return part(exchange, request->target);
  case REQUEST_PATH:
  case PATH_INFO: return part_or(exchange, request->path, "/");
  case SCRIPT_NAME: return ascii("");
  case QUERY_STRING: return part(exchange, request->query);
  case SERVER_PROTOCOL: return protocol_of(exchange);
  case SERVER_NAME: return part_or(exchange, request->host, "localhost");
  case SERVER_PORT: return part_or(exchange, request->port, source->https ? "443" : "80");
  case SERVER_SOFTWARE: return ascii("oncilla");
  case GATEWAY_INTERFACE: return ascii("CGI/1.2");
  case REMOTE_ADDR: return ascii(exchange->client.peer.address);
  case HTTP_HOST: return part(exchange, request->authority);
  case URL_SCHEME: return ascii(source->https ? "https" : "http");
  case AFTER_REPLY:
  case RESPONSE_FINISHED: return rb_ary_new();
  case QUEUE_TIME: return onc_rb_seconds(onc_later(exchange->job.started - exchange->job.arrived, 0));
  case BODY_WAIT: return DBL2NUM((double)exchange->arrival.body_wait / (double)ONC_MILLISECOND);
  default: return Qnil;
  }
}

static int find_slot(st_data_t key, st_data_t value, st_data_t source, int error) {
  (void)key, (void)source, (void)error;
  return FIXNUM_P(value) ? ST_REPLACE : ST_CONTINUE;
}

static int fill_slot(st_data_t *key, st_data_t *value, st_data_t source, int existing) {
  (void)key, (void)existing;
  *value = usual_value((const env_source *)source, FIX2INT(*value));
  return ST_CONTINUE;
}

VALUE onc_rb_build_env(const onc_exchange *exchange, VALUE template, bool legacy_version) {
  const onc_request *request = &exchange->request;
  env_source source = {exchange, exchange->client.secure || onc_forwarded_https(request, exchange->head)};
  VALUE env = rb_hash_dup(template);
  /* RHASH_TBL makes the collector look at this Hash without write barriers, so none is owed. */
  st_foreach_with_replace(RHASH_TBL(env), find_slot, fill_slot, (st_data_t)&source);
  add_fields(env, exchange);
  split_off_fragment(env, exchange);
  if (exchange->client.secure) rb_hash_aset(env, keys[HTTPS], ascii("on"));
  if (request->authority.len == 0) rb_hash_delete(env, keys[HTTP_HOST]);
  if (legacy_version) rb_hash_aset(env, keys[HTTP_VERSION], protocol_of(exchange));
  if (request->has_length || request->chunked)
    rb_hash_aset(env, keys[CONTENT_LENGTH], rb_obj_as_string(ULL2NUM(exchange->body.len)));
  return env;
}
