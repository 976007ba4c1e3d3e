/* The methods of Oncilla::Native::SharedState that concern restarts. */
#include "ruby/binding.h"

#define NAME_OF(name) #name,

static const char *const states[] = {ONC_RESTART_STATES(NAME_OF)};
static const char *const texts[] = {ONC_RESTART_TEXTS(NAME_OF)};

static onc_restarts *restarts_of(VALUE self) { return &onc_rb_shared_state_get(self)->scores->restarts; }

static size_t index_of(VALUE name, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (name == ID2SYM(rb_intern(names[i]))) return i;
  rb_raise(rb_eArgError, "the scoreboard has no %+" PRIsVALUE, name);
}

static onc_shared_text *text_of(VALUE self, VALUE name) {
  return &restarts_of(self)->texts[index_of(name, texts, ONC_COUNT(texts))];
}

static VALUE take_string(onc_buffer *buffer) {
  VALUE string = rb_utf8_str_new(buffer->bytes, (long)buffer->len);
  onc_buffer_destroy(buffer);
  return string;
}

static VALUE write_text(VALUE self, VALUE name, VALUE text) {
  StringValue(text);
  onc_shared_text *shared = text_of(self, name);
  onc_shared_text_write(shared, onc_rb_slice(text));
  return Qnil;
}

static VALUE read_text(VALUE self, VALUE name) {
  onc_buffer text = {0};
  onc_shared_text_read(text_of(self, name), &text);
  return take_string(&text);
}

static VALUE enter_state(VALUE self, VALUE state) {
  onc_restarts_enter(restarts_of(self), (onc_restart_state)index_of(state, states, ONC_COUNT(states)));
  return Qnil;
}

static VALUE restart_state(VALUE self) {
  return ID2SYM(rb_intern(states[restarts_of(self)->state % ONC_COUNT(states)]));
}

static VALUE restart_json(VALUE self) {
  onc_buffer line = {0};
  onc_restarts_describe(restarts_of(self), &line);
  return take_string(&line);
}

void onc_rb_define_restarts(VALUE native) {
  VALUE class = rb_const_get(native, rb_intern("SharedState"));
  rb_define_method(class, "write_text", write_text, 2);
  rb_define_method(class, "read_text", read_text, 1);
  rb_define_method(class, "enter_restart_state", enter_state, 1);
  rb_define_method(class, "restart_state", restart_state, 0);
  rb_define_method(class, "restart_json", restart_json, 0);
}
