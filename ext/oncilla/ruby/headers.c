/* Walks response headers in every form that Rack 2 and Rack 3 allow. */
#include "ruby/binding.h"

typedef struct {
  onc_rb_field_sink *add;
  void *context;
} sink;

static VALUE text_of(VALUE object) { return RB_TYPE_P(object, T_STRING) ? object : rb_obj_as_string(object); }

/* Returns false for a header that is a message to the server. */
static bool wire_name(VALUE key, onc_slice *name) {
  *name = onc_rb_slice(key);
  if (ONC_SPELLS(*name, "rack.protocol")) *name = ONC_LITERAL("upgrade");
  onc_slice rest = *name;
  return !ONC_SPELLS(*name, "status") && !ONC_SPELLS(onc_slice_take(&rest, strlen("rack.")), "rack.");
}

static void add_value(const sink *to, VALUE key, VALUE value) {
  onc_slice name;
  value = text_of(value);
  if (wire_name(key, &name)) to->add(to->context, name, onc_rb_slice(value));
  RB_GC_GUARD(key);
  RB_GC_GUARD(value);
}

static int add_header(VALUE key, VALUE value, VALUE to) {
  key = text_of(key);
  if (!RB_TYPE_P(value, T_ARRAY))
    add_value((const sink *)to, key, value);
  else
    for (long i = 0; i < RARRAY_LEN(value); i++) add_value((const sink *)to, key, RARRAY_AREF(value, i));
  return ST_CONTINUE;
}

void onc_rb_each_field(VALUE headers, onc_rb_field_sink *add, void *context) {
  sink to = {add, context};
  if (RB_TYPE_P(headers, T_HASH)) {
    rb_hash_foreach(headers, add_header, (VALUE)&to);
    return;
  }
  if (!rb_respond_to(headers, rb_intern("each")))
    rb_raise(rb_eTypeError, "the response's headers are %" PRIsVALUE ", not a Hash", rb_obj_class(headers));
  VALUE pairs = rb_Array(rb_funcall(headers, rb_intern("to_enum"), 0));
  for (long i = 0; i < RARRAY_LEN(pairs); i++) {
    VALUE pair = rb_Array(RARRAY_AREF(pairs, i));
    add_header(rb_ary_entry(pair, 0), rb_ary_entry(pair, 1), (VALUE)&to);
  }
}

static void add_line(void *text, onc_slice name, onc_slice value) {
  onc_response response = {.status = 103};
  onc_buffer lines = {0};
  onc_response_add_field(&response, &lines, name, value);
  bool failed = lines.failed;
  if (!failed) rb_str_cat((VALUE)text, lines.bytes, (long)lines.len);
  onc_buffer_destroy(&lines);
  if (failed) rb_memerror();
}

VALUE onc_rb_field_lines(VALUE headers) {
  VALUE text = rb_str_new(NULL, 0);
  onc_rb_each_field(headers, add_line, (void *)text);
  return text;
}
