/* What the files of the Ruby binding share. Everything here runs with the GVL, except as noted. */
#ifndef ONC_RUBY_BINDING_H
#define ONC_RUBY_BINDING_H

#include <ruby.h>

#include "threads/app_thread.h"
#include "tls/tls.h"

/* Each defines its class under Oncilla::Native. */
void onc_rb_define_shared_state(VALUE native);
void onc_rb_define_engine(VALUE native);
void onc_rb_define_app_thread(VALUE native);
void onc_rb_define_helper(VALUE native);
void onc_rb_define_tls(VALUE native);
void onc_rb_define_exchange(VALUE native);
void onc_rb_prepare_env(void);
/* Adds to SharedState. */
void onc_rb_define_restarts(VALUE native);
/* Adds to Exchange. */
void onc_rb_define_edge(VALUE native);

/* Starts watching the GVL, and turns off in the settings what this Ruby cannot do. */
void onc_rb_hook_gvl(onc_settings *settings);
/* Makes this the one that background threads give way to. It is borrowed until `forget`. */
void onc_rb_schedule_background(onc_dispatcher *dispatcher);
void onc_rb_forget_dispatcher(const onc_dispatcher *dispatcher);
/* The calling thread's, or NULL. */
onc_app_thread *onc_rb_own_thread(void);
onc_waiter *onc_rb_own_waiter(void);
void onc_rb_set_own_waiter(onc_waiter *waiter);
/* What those keep, where a Thread is not one native thread. The first needs no GVL. */
onc_waiter *onc_rb_waiter_of(VALUE thread);
void onc_rb_map_thread(VALUE thread, onc_waiter *waiter);

/* Reads an Oncilla::Config::Settings. Its strings borrow from the String that this returns. */
VALUE onc_rb_read_settings(VALUE source, onc_settings *settings);

/* These raise for a closed SharedState, and for a number that is no slot. */
onc_shared_state *onc_rb_shared_state_get(VALUE self);
int onc_rb_slot_index(VALUE slot);

/* NULL for nil. */
onc_tls_context *onc_rb_tls_get(VALUE self);

/* Wrappers are made empty and filled afterwards, so that running out of memory cannot orphan what they hold.
 */
VALUE onc_rb_app_thread_new(void);
VALUE onc_rb_exchange_new(void);
/* Raises unless the caller may write the response now. Ask again after anything that can run Ruby code. */
onc_exchange *onc_rb_exchange_get(VALUE self);

/* `shared` has the entries that all requests have in common. None may be an Integer. */
VALUE onc_rb_env_template(VALUE shared);
/* The request as a Rack env. */
VALUE onc_rb_build_env(const onc_exchange *exchange, VALUE template, bool legacy_version);

/* Calls `add` for each value of each header that belongs on the wire. `add` must not run Ruby code. */
typedef void onc_rb_field_sink(void *context, onc_slice name, onc_slice value);
void onc_rb_each_field(VALUE headers, onc_rb_field_sink *add, void *context);

/* The same as a String of lines, without those that the protocol writes by itself. */
VALUE onc_rb_field_lines(VALUE headers);

static inline onc_slice onc_rb_slice(VALUE string) {
  return (onc_slice){RSTRING_PTR(string), (size_t)RSTRING_LEN(string)};
}

/* A String whose bytes can be read without the GVL, for as long as the caller guards it. A short one must
 * leave the collector's heap, which compaction locks. A long one shares the bytes, which freezing alone would
 * not keep: interning a frozen String can free them, and on Ruby 3.1 it does so even under an rb_str_dup. */
static inline VALUE onc_rb_private_copy(VALUE string) {
  enum { BEYOND_ANY_SLOT = 4096 };
  if (RSTRING_LEN(string) >= BEYOND_ANY_SLOT) return rb_str_new_shared(string);
  VALUE copy = rb_str_buf_new(BEYOND_ANY_SLOT);
  rb_str_cat(copy, RSTRING_PTR(string), RSTRING_LEN(string));
  RB_GC_GUARD(string);
  return copy;
}

/* nil or false is ONC_NEVER. */
onc_time onc_rb_duration(VALUE seconds);

static inline VALUE onc_rb_seconds(onc_time time) { return DBL2NUM((double)time / (double)ONC_SECOND); }

static inline VALUE onc_rb_binary(onc_slice bytes) { return rb_str_new(bytes.bytes, (long)bytes.len); }

#endif
