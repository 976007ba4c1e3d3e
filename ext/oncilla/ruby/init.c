/* The extension's entry point. */
#include "base/thread.h"
#include "ruby/binding.h"

#include "http2/h2_session.h"
#include "io/resident.h"
#include "io/subreaper.h"

RUBY_FUNC_EXPORTED void Init_oncilla(void);

static VALUE room_for_threads(VALUE self, VALUE count) {
  (void)self;
  return onc_thread_find_room(NUM2INT(count)) == 0 ? Qtrue : Qfalse;
}

static VALUE adopt_orphans(VALUE self, VALUE on) {
  (void)self;
  return onc_subreaper_set(RTEST(on)) ? Qtrue : Qfalse;
}

static VALUE limit_arenas(VALUE self, VALUE most) {
  (void)self;
  onc_resident_limit_arenas(NUM2INT(most));
  return Qnil;
}

static VALUE trim_memory(VALUE self) {
  (void)self;
  onc_resident_trim();
  return ULL2NUM(onc_resident_size());
}

static VALUE text_or_nil(const char *text) { return text ? rb_obj_freeze(rb_utf8_str_new_cstr(text)) : Qnil; }

void Init_oncilla(void) {
  VALUE native = rb_define_module_under(rb_define_module("Oncilla"), "Native");
  rb_define_singleton_method(native, "room_for_threads?", room_for_threads, 1);
  rb_define_singleton_method(native, "adopt_orphans", adopt_orphans, 1);
  rb_define_singleton_method(native, "trim_memory", trim_memory, 0);
  rb_define_singleton_method(native, "limit_arenas", limit_arenas, 1);
  rb_define_const(native, "OPENSSL", text_or_nil(onc_tls_version()));
  rb_define_const(native, "NGHTTP2", text_or_nil(onc_h2_version()));
  onc_rb_prepare_env();
  onc_rb_define_shared_state(native);
  onc_rb_define_restarts(native);
  onc_rb_define_engine(native);
  onc_rb_define_app_thread(native);
  onc_rb_define_helper(native);
  onc_rb_define_tls(native);
  onc_rb_define_exchange(native);
  onc_rb_define_edge(native);
}
