/* The methods of Oncilla::Native::Exchange for compression, ranges and the cache. They tell of the request as
 * it came, whatever the app has done to its env. */
#include "ruby/binding.h"

#include "exchange/learning.h"

static onc_slice slice_or_none(VALUE string) {
  if (NIL_P(string)) return (onc_slice){0};
  Check_Type(string, T_STRING);
  return onc_rb_slice(string);
}

static VALUE request_line(VALUE self) {
  const onc_exchange *exchange = onc_rb_exchange_get(self);
  const onc_request *request = &exchange->request;
  return rb_ary_new_from_args(3, onc_rb_binary(onc_span_in(exchange->head, request->method)),
                              onc_rb_binary(onc_span_in(exchange->head, request->path)),
                              onc_rb_binary(onc_span_in(exchange->head, request->query)));
}

static VALUE request_field(VALUE self, VALUE lowercase) {
  onc_slice wanted = slice_or_none(lowercase);
  const onc_exchange *exchange = onc_rb_exchange_get(self);
  onc_slice fields = onc_exchange_fields(exchange);
  for (onc_slice name, value; onc_next_believed_field(&exchange->request, &fields, &name, &value);)
    if (onc_slice_spells(name, wanted)) return onc_rb_binary(value);
  return Qnil;
}

static VALUE distrusted(VALUE self) { return onc_rb_exchange_get(self)->request.distrusted ? Qtrue : Qfalse; }

static VALUE coding(VALUE self) {
  const onc_exchange *exchange = onc_rb_exchange_get(self);
  onc_coding chosen =
      onc_codings_of(onc_exchange_fields(exchange), exchange->context->settings.codings).chosen;
  return chosen == ONC_IDENTITY ? Qnil : ID2SYM(rb_intern(onc_coding_name(chosen)));
}

static VALUE select_part(VALUE self, VALUE etag, VALUE last_modified, VALUE size) {
  uint64_t len = NUM2ULL(size);
  onc_representation whole = {slice_or_none(etag), slice_or_none(last_modified), len};
  const onc_exchange *exchange = onc_rb_exchange_get(self);
  onc_selection part = onc_select(&exchange->request, exchange->head, whole);
  return rb_ary_new_from_args(3, INT2FIX(part.status), ULL2NUM(part.offset), ULL2NUM(part.len));
}

static VALUE cache_wants(VALUE self) {
  return onc_rb_exchange_get(self)->cache.state == ONC_CACHE_WANTED ? Qtrue : Qfalse;
}

static VALUE member(VALUE lesson, const char *name) { return rb_struct_getmember(lesson, rb_intern(name)); }

static VALUE teach(VALUE self, VALUE given) {
  if (!RTEST(cache_wants(self))) return Qnil;
  if (NIL_P(given)) {
    onc_learn_nothing(onc_rb_exchange_get(self));
    return Qnil;
  }
  VALUE lines = onc_rb_field_lines(member(given, "headers")), scope = member(given, "scope");
  onc_lesson lesson = {.status = NUM2INT(member(given, "status")),
                       .scope = scope == ID2SYM(rb_intern("any"))      ? ONC_FOR_ANY_CODING
                                : scope == ID2SYM(rb_intern("chosen")) ? ONC_FOR_CHOSEN_CODING
                                                                       : ONC_FOR_ACCEPTED_CODINGS,
                       .age = onc_rb_duration(member(given, "age")),
                       .lifetime = onc_rb_duration(member(given, "lifetime")),
                       .fd = NIL_P(member(given, "path")) ? -1 : NUM2INT(member(given, "descriptor"))};
  lesson.lines = onc_rb_slice(lines);
  lesson.vary = slice_or_none(member(given, "vary"));
  lesson.body = slice_or_none(member(given, "body"));
  lesson.path = slice_or_none(member(given, "path"));
  onc_learn(onc_rb_exchange_get(self), &lesson);
  RB_GC_GUARD(lines);
  RB_GC_GUARD(given);
  return Qnil;
}

static VALUE invalidate(VALUE self, VALUE path, VALUE query) {
  onc_scoreboard *scores = onc_rb_exchange_get(self)->context->shared.scores;
  ++*onc_scoreboard_url_version(scores, slice_or_none(path), slice_or_none(query));
  return Qnil;
}

void onc_rb_define_edge(VALUE native) {
  VALUE class = rb_const_get(native, rb_intern("Exchange"));
  rb_define_method(class, "request_line", request_line, 0);
  rb_define_method(class, "request_field", request_field, 1);
  rb_define_method(class, "distrusted?", distrusted, 0);
  rb_define_method(class, "coding", coding, 0);
  rb_define_method(class, "select_part", select_part, 3);
  rb_define_method(class, "cache_wants?", cache_wants, 0);
  rb_define_method(class, "teach", teach, 1);
  rb_define_method(class, "invalidate", invalidate, 2);
}
