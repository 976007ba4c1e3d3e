/* Oncilla::Native::SharedState. sig/oncilla/base/native.rbs says what each method is for. */
#include "ruby/binding.h"

#include <errno.h>
#include <ruby/thread.h>
#include <unistd.h>

#include "engine/hand_off.h"
#include "scoreboard/top_snapshot.h"

static void free_shared_state(void *shared) {
  onc_shared_state_destroy(shared);
  xfree(shared);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::SharedState",
                                    .function = {.dfree = free_shared_state},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

onc_shared_state *onc_rb_shared_state_get(VALUE self) {
  onc_shared_state *shared = rb_check_typeddata(self, &type);
  if (!shared->scores) rb_raise(rb_eIOError, "the scoreboard is closed");
  return shared;
}

int onc_rb_slot_index(VALUE slot) {
  int index = NUM2INT(slot);
  if (index < 0 || index >= ONC_SLOTS) rb_raise(rb_eIndexError, "there is no slot %d", index);
  return index;
}

static onc_slot *slot_of(VALUE self, VALUE slot) {
  int index = onc_rb_slot_index(slot);
  return &onc_rb_shared_state_get(self)->scores->slots[index];
}

static VALUE shared_close(VALUE self) {
  onc_shared_state_destroy(rb_check_typeddata(self, &type));
  return Qnil;
}

static VALUE shared_create(VALUE class) {
  onc_shared_state *shared;
  VALUE self = TypedData_Make_Struct(class, onc_shared_state, &type, shared);
  if (!onc_shared_state_create(shared)) rb_sys_fail("creating the scoreboard");
  return self;
}

static VALUE shared_attach(VALUE class, VALUE descriptors) {
  Check_Type(descriptors, T_ARRAY);
  if (RARRAY_LEN(descriptors) != ONC_SHARED_DESCRIPTORS) return Qnil;
  int fds[ONC_SHARED_DESCRIPTORS];
  for (int i = 0; i < ONC_SHARED_DESCRIPTORS; i++) fds[i] = NUM2INT(rb_ary_entry(descriptors, i));

  onc_shared_state *shared;
  VALUE self = TypedData_Make_Struct(class, onc_shared_state, &type, shared);
  if (onc_shared_state_attach(shared, fds)) return self;
  if (errno != EPROTO) rb_sys_fail("attaching to the scoreboard");
  return shared_close(self);
}

static VALUE shared_descriptors(VALUE self) {
  VALUE descriptors = rb_ary_new();
  for (int i = 0; i < ONC_SHARED_DESCRIPTORS; i++)
    rb_ary_push(descriptors, INT2FIX(onc_rb_shared_state_get(self)->fds[i]));
  return descriptors;
}

static VALUE shared_claim(VALUE self, VALUE worker) {
  uint32_t worker_index = NUM2UINT(worker);
  onc_scoreboard *scores = onc_rb_shared_state_get(self)->scores;
  int index = onc_scoreboard_claim(scores);
  if (index < 0) return Qnil;
  atomic_store(&scores->slots[index].index, worker_index);
  return INT2FIX(index);
}

static VALUE shared_free(VALUE self, VALUE slot) {
  int index = onc_rb_slot_index(slot);
  onc_scoreboard_free(onc_rb_shared_state_get(self)->scores, index);
  return Qnil;
}

static VALUE shared_state(VALUE self, VALUE slot) {
  static const char *const names[] = {"free", "booting", "serving", "leaving"};
  return ID2SYM(rb_intern(names[atomic_load(&slot_of(self, slot)->state) % ONC_COUNT(names)]));
}

static VALUE shared_check_in(VALUE self, VALUE slot) {
  atomic_store(&slot_of(self, slot)->checked_in, onc_now());
  return Qnil;
}

static VALUE shared_since_check_in(VALUE self, VALUE slot) {
  onc_time checked_in = atomic_load(&slot_of(self, slot)->checked_in);
  return checked_in == 0 ? Qnil : onc_rb_seconds(onc_now() - checked_in);
}

static VALUE shared_end_listeners(VALUE self, VALUE slot) {
  atomic_store(&slot_of(self, slot)->listeners_end, true);
  return Qnil;
}

static VALUE shared_pass_backlog(VALUE self, VALUE listener, VALUE secure) {
  int fd = NUM2INT(listener);
  return onc_hand_off_backlog(onc_rb_shared_state_get(self), fd, RTEST(secure)) ? Qtrue : Qfalse;
}

static VALUE shared_pass_connection(VALUE self, VALUE descriptor) {
  int fd = NUM2INT(descriptor);
  return onc_hand_off_local(onc_rb_shared_state_get(self), fd) ? Qtrue : Qfalse;
}

static VALUE shared_count_clients(VALUE self) {
  if (!onc_client_counts_create(onc_rb_shared_state_get(self)))
    rb_sys_fail("making room for client_connection_limit");
  return Qnil;
}

static VALUE shared_serving(VALUE self) {
  return onc_scoreboard_serves(onc_rb_shared_state_get(self)->scores) ? Qtrue : Qfalse;
}

static VALUE shared_note_private_memory(VALUE self, VALUE slot, VALUE bytes) {
  uint64_t size = NUM2ULL(bytes);
  slot_of(self, slot)->private_memory = size;
  return Qnil;
}

static VALUE shared_stop(VALUE self) {
  atomic_store(&onc_rb_shared_state_get(self)->scores->stopping, true);
  return Qnil;
}

static VALUE shared_stopping(VALUE self) {
  return atomic_load(&onc_rb_shared_state_get(self)->scores->stopping) ? Qtrue : Qfalse;
}

static VALUE shared_withdraw_readiness(VALUE self) {
  atomic_store(&onc_rb_shared_state_get(self)->scores->unready, true);
  return Qnil;
}

static VALUE shared_count_replacement(VALUE self, VALUE cause) {
  onc_counter *counts = onc_rb_shared_state_get(self)->scores->replacements;
#define COUNT_IF_NAMED(name) onc_count(&counts[ONC_FOR_##name], cause == ID2SYM(rb_intern(#name)));
  ONC_REPLACEMENT_CAUSES(COUNT_IF_NAMED)
  return Qnil;
}

static void put(VALUE stats, const char *name, VALUE value) {
  rb_hash_aset(stats, ID2SYM(rb_intern(name)), value);
}

static VALUE seconds_of(onc_counter *microseconds) { return DBL2NUM((double)*microseconds / 1e6); }

static VALUE shared_stats(VALUE self, VALUE index) {
  onc_slot *slot = slot_of(self, index);
  onc_gauges *gauges = &slot->gauges;
  VALUE stats = rb_hash_new();
  put(stats, "slot", index);
  put(stats, "pid", UINT2NUM(slot->pid));
  put(stats, "queued", UINT2NUM(gauges->queued));
  put(stats, "threads", UINT2NUM(gauges->threads));
  put(stats, "busy", UINT2NUM(gauges->busy));
  put(stats, "io_bound", UINT2NUM(gauges->exempt));
  put(stats, "ceiling", UINT2NUM(gauges->ceiling));
  put(stats, "overdue", UINT2NUM(gauges->overdue));
  put(stats, "connections", UINT2NUM(slot->connections));
  put(stats, "streams", UINT2NUM(onc_slot_streams(slot)));
  put(stats, "memory", ULL2NUM(gauges->memory));
  put(stats, "saturation", DBL2NUM(gauges->saturation / 1000.0));
  put(stats, "stuck", gauges->stuck ? Qtrue : Qfalse);
  put(stats, "requests", ULL2NUM(onc_histogram_count(&slot->totals.duration)));
  put(stats, "cache_hits", ULL2NUM(onc_rb_shared_state_get(self)->scores->cache_lookups[0]));
  put(stats, "run", seconds_of(&slot->totals.gvl_microseconds[ONC_GVL_RUNNING]));
  put(stats, "idle", seconds_of(&slot->totals.gvl_microseconds[ONC_GVL_IDLE]));
  put(stats, "stall", seconds_of(&slot->totals.gvl_microseconds[ONC_GVL_STALLED]));
  return stats;
}

static VALUE shared_created(VALUE self) { return LL2NUM(onc_rb_shared_state_get(self)->scores->created); }

static VALUE shared_sign(VALUE self, VALUE slot) {
  atomic_store(&slot_of(self, slot)->pid, (uint32_t)getpid());
  return Qnil;
}

typedef struct {
  VALUE thread;
  int listener;
  onc_scoreboard *scores;
  onc_slice heading;
} publication;

/* A signal that is not for this thread must not make it wait for the GVL, which may never come free. Asking
 * reads the collector's heap, so only a signal is a reason to. Ruby repeats its own until this returns. */
static void *publish(void *argument) {
  const publication *job = argument;
  while (onc_top_snapshot_serve_one(job->listener, job->scores, job->heading) ||
         !rb_thread_interrupted(job->thread))
    continue;
  return NULL;
}

static VALUE shared_publish(VALUE self, VALUE listener, VALUE heading) {
  VALUE pinned = onc_rb_private_copy(StringValue(heading));
  int fd = NUM2INT(listener);
  publication job = {rb_thread_current(), fd, onc_rb_shared_state_get(self)->scores, onc_rb_slice(pinned)};
  rb_thread_call_without_gvl(publish, &job, RUBY_UBF_IO, NULL); // NOLINT(performance-no-int-to-ptr)
  RB_GC_GUARD(pinned);
  return Qnil;
}

static VALUE shared_take_queue_peak(VALUE self, VALUE slot) {
  return UINT2NUM(atomic_exchange(&slot_of(self, slot)->gauges.queued_peak, 0));
}

void onc_rb_define_shared_state(VALUE native) {
  VALUE class = rb_define_class_under(native, "SharedState", rb_cObject);
  rb_undef_alloc_func(class);
  rb_define_singleton_method(class, "create", shared_create, 0);
  rb_define_singleton_method(class, "attach", shared_attach, 1);
  rb_define_method(class, "descriptors", shared_descriptors, 0);
  rb_define_method(class, "close", shared_close, 0);
  rb_define_method(class, "claim", shared_claim, 1);
  rb_define_method(class, "free", shared_free, 1);
  rb_define_method(class, "state", shared_state, 1);
  rb_define_method(class, "check_in", shared_check_in, 1);
  rb_define_method(class, "since_check_in", shared_since_check_in, 1);
  rb_define_method(class, "end_listeners", shared_end_listeners, 1);
  rb_define_method(class, "pass_backlog", shared_pass_backlog, 2);
  rb_define_method(class, "pass_connection", shared_pass_connection, 1);
  rb_define_method(class, "count_clients", shared_count_clients, 0);
  rb_define_method(class, "serving?", shared_serving, 0);
  rb_define_method(class, "note_private_memory", shared_note_private_memory, 2);
  rb_define_method(class, "take_queue_peak", shared_take_queue_peak, 1);
  rb_define_method(class, "stats", shared_stats, 1);
  rb_define_method(class, "created", shared_created, 0);
  rb_define_method(class, "sign", shared_sign, 1);
  rb_define_method(class, "publish", shared_publish, 2);
  rb_define_method(class, "count_replacement", shared_count_replacement, 1);
  rb_define_method(class, "withdraw_readiness", shared_withdraw_readiness, 0);
  rb_define_method(class, "stop", shared_stop, 0);
  rb_define_method(class, "stopping?", shared_stopping, 0);
}
