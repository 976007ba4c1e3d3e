/* Oncilla::Native::AppThread: where one app thread waits for requests. */
#include "ruby/binding.h"

#include <ruby/thread.h>

/* A thread that always finds more work would otherwise keep the GVL for Ruby's whole 100 ms slice. */
#define LONGEST_RUN (10 * ONC_MILLISECOND)

static VALUE seat_class;

static void free_seat(void *pointer) {
  onc_seat *seat = pointer;
  if (!onc_engine_forsaken(seat->engine)) onc_seat_destroy(seat);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::AppThread",
                                    .function = {.dfree = free_seat},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

VALUE onc_rb_seat_new(void) { return TypedData_Wrap_Struct(seat_class, &type, NULL); }

static void *wait_for_summons(void *seat) { return onc_seat_wait(seat) ? NULL : seat; }

static void interrupt(void *seat) { onc_seat_interrupt(seat); }

static onc_time gc_clock(void) {
  static ID total_time;
  if (!total_time) total_time = rb_intern("total_time");
  return NUM2LL(rb_funcall(rb_mGC, total_time, 0));
}

/* A busy thread keeps the GVL for its whole slice, and then this one may have as much. */
static onc_time let_others_run(onc_seat *seat, onc_time before) {
  rb_thread_schedule();
  onc_time now = onc_now();
  seat->yields_at = now + onc_later(LONGEST_RUN, now - before);
  return now;
}

/* Interrupts are delivered only while the seat holds no request, so none is lost with its thread. */
static VALUE seat_next(VALUE self) {
  onc_seat *seat = rb_check_typeddata(self, &type);
  if (!seat || onc_engine_forsaken(seat->engine)) return Qnil;
  onc_rb_set_own_seat(seat);

  onc_time gc = gc_clock();
  onc_time now = onc_now();
  if (onc_seat_finish(seat, now, gc) || (now > seat->yields_at && onc_seat_has_work(seat))) {
    now = let_others_run(seat, now);
    gc = gc_clock();
  }
  VALUE wrapper = onc_rb_exchange_new();
  for (;;) {
    onc_exchange *exchange = onc_seat_take(seat, now, gc);
    if (exchange) {
      DATA_PTR(wrapper) = onc_exchange_retain(exchange);
      return wrapper;
    }
    bool dismissed = rb_thread_call_without_gvl2(wait_for_summons, seat, interrupt, seat) != NULL;
    if (dismissed) return Qnil;
    rb_thread_check_ints();
    gc = gc_clock();
    now = onc_now();
    seat->yields_at = now + LONGEST_RUN;
  }
}

static VALUE seat_leave(VALUE self) {
  onc_seat *seat = rb_check_typeddata(self, &type);
  DATA_PTR(self) = NULL;
  if (seat == onc_rb_own_seat()) onc_rb_set_own_seat(NULL);
  if (seat) free_seat(seat);
  return Qnil;
}

static VALUE seat_timing(VALUE class) {
  (void)class;
  onc_seat *seat = onc_rb_own_seat();
  onc_timing timing;
  if (!seat || !onc_seat_timing(seat, gc_clock(), &timing)) return Qnil;
  VALUE gvl[ONC_GVL_STATES];
  for (int state = 0; state < ONC_GVL_STATES; state++)
    gvl[state] = onc_engine_settings(seat->engine)->sees_gvl ? onc_rb_seconds(timing.gvl[state]) : Qnil;
  return rb_ary_new_from_args(6, onc_rb_seconds(timing.queue), gvl[ONC_GVL_RUNNING], gvl[ONC_GVL_IDLE],
                              gvl[ONC_GVL_STALLED], onc_rb_seconds(timing.cpu), onc_rb_seconds(timing.gc));
}

static VALUE seat_name_route(VALUE class, VALUE route) {
  (void)class;
  StringValue(route);
  if (onc_rb_own_seat()) onc_seat_name_route(onc_rb_own_seat(), onc_rb_slice(route));
  return Qnil;
}

static VALUE seat_mark_io_bound(VALUE class) {
  (void)class;
  if (onc_rb_own_seat()) onc_seat_mark_io_bound(onc_rb_own_seat());
  return Qnil;
}

static VALUE seat_number(VALUE self) {
  const onc_seat *seat = rb_check_typeddata(self, &type);
  return seat ? ULL2NUM(seat->number) : Qnil;
}

void onc_rb_define_seat(VALUE native) {
  rb_global_variable(&seat_class);
  seat_class = rb_define_class_under(native, "AppThread", rb_cObject);
  rb_undef_alloc_func(seat_class);
  rb_define_singleton_method(seat_class, "timing", seat_timing, 0);
  rb_define_singleton_method(seat_class, "name_route", seat_name_route, 1);
  rb_define_singleton_method(seat_class, "mark_io_bound", seat_mark_io_bound, 0);
  rb_define_method(seat_class, "number", seat_number, 0);
  rb_define_method(seat_class, "next", seat_next, 0);
  rb_define_method(seat_class, "leave", seat_leave, 0);
}
