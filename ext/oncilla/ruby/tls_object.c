/* Oncilla::Native::Tls: a listener's certificate and settings. */
#include "ruby/binding.h"

static void free_context(void *context) { onc_tls_context_release(context); }

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::Tls",
                                    .function = {.dfree = free_context},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

onc_tls_context *onc_rb_tls_get(VALUE self) { return NIL_P(self) ? NULL : rb_check_typeddata(self, &type); }

static VALUE option(VALUE options, const char *name) {
  return rb_hash_lookup(options, ID2SYM(rb_intern(name)));
}

/* The Hash keeps the String alive. Nothing from here to the last use allocates, so none moves either. */
static const char *text_option(VALUE options, const char *name) {
  VALUE value = option(options, name);
  if (NIL_P(value)) return NULL;
  Check_Type(value, T_STRING);
  return StringValueCStr(value);
}

static onc_slice pem_option(VALUE options, const char *name) {
  const char *text = text_option(options, name);
  return onc_slice_of(text ? text : "");
}

static onc_tls_options read_options(VALUE options) {
  VALUE verify = option(options, "verify_mode");
  return (onc_tls_options){.certificates = pem_option(options, "certificates"),
                           .key = pem_option(options, "key"),
                           .key_password = text_option(options, "key_password"),
                           .authorities = pem_option(options, "authorities"),
                           .ciphers = text_option(options, "ciphers"),
                           .ciphersuites = text_option(options, "ciphersuites"),
                           .verification_flags = text_option(options, "verification_flags"),
                           .verify = verify == ID2SYM(rb_intern("force_peer")) ? ONC_VERIFY_FORCE_PEER
                                     : verify == ID2SYM(rb_intern("peer"))     ? ONC_VERIFY_PEER
                                                                               : ONC_VERIFY_NONE,
                           .http2 = RTEST(option(options, "http2")),
                           .session_cache_size = NUM2LONG(option(options, "session_cache_size")),
                           .session_seconds = NUM2LONG(option(options, "session_seconds"))};
}

static VALUE tls_open(VALUE class, VALUE given) {
  Check_Type(given, T_HASH);
  VALUE self = TypedData_Wrap_Struct(class, &type, NULL);
  read_options(given); /* The first reading may allocate, to intern names and to end strings with a NUL. */
  onc_tls_options options = read_options(given);
  onc_buffer problem = {0};
  DATA_PTR(self) = onc_tls_context_create(&options, &problem);
  RB_GC_GUARD(given);
  if (DATA_PTR(self)) return self;
  VALUE message = rb_utf8_str_new(problem.bytes, (long)problem.len);
  onc_buffer_destroy(&problem);
  rb_exc_raise(rb_exc_new_str(rb_path2class("Oncilla::BootError"), message));
}

static VALUE tls_present(VALUE self, VALUE identities) {
  Check_Type(identities, T_ARRAY);
  VALUE storage;
  long count = RARRAY_LEN(identities);
  onc_tls_context **contexts =
      ALLOCV_N(onc_tls_context *, storage, count); // NOLINT(bugprone-sizeof-expression)
  for (long i = 0; i < count; i++) contexts[i] = rb_check_typeddata(rb_ary_entry(identities, i), &type);
  if (!onc_tls_context_present(onc_rb_tls_get(self), contexts, (size_t)count)) rb_memerror();
  ALLOCV_END(storage);
  RB_GC_GUARD(identities);
  return self;
}

void onc_rb_define_tls(VALUE native) {
  VALUE class = rb_define_class_under(native, "Tls", rb_cObject);
  rb_undef_alloc_func(class);
  rb_define_singleton_method(class, "open", tls_open, 1);
  rb_define_method(class, "present", tls_present, 1);
}
