/* Oncilla::Native::AppThread: where one app thread waits for requests. */
#include "ruby/binding.h"

#include <ruby/thread.h>

/* A thread that always finds more work would otherwise keep the GVL for Ruby's whole 100 ms slice. */
#define LONGEST_RUN (10 * ONC_MILLISECOND)

static VALUE app_thread_class;

static void free_app_thread(void *pointer) {
  onc_app_thread *thread = pointer;
  if (!onc_context_inherited_by_fork(thread->waiter.dispatcher->context)) onc_app_thread_destroy(thread);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::AppThread",
                                    .function = {.dfree = free_app_thread},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

VALUE onc_rb_app_thread_new(void) { return TypedData_Wrap_Struct(app_thread_class, &type, NULL); }

static void *wait_for_work(void *thread) { return onc_app_thread_wait(thread) ? NULL : thread; }

static void interrupt(void *waiter) { onc_waiter_interrupt(waiter); }

static onc_time gc_clock(void) {
  static ID total_time;
  if (!total_time) total_time = rb_intern("total_time");
  return NUM2LL(rb_funcall(rb_mGC, total_time, 0));
}

/* A busy thread keeps the GVL for its whole slice, and then this one may have as much. */
static onc_time let_others_run(onc_app_thread *thread, onc_time before) {
  rb_thread_schedule();
  onc_time now = onc_now();
  thread->yields_at = now + onc_later(LONGEST_RUN, now - before);
  return now;
}

/* Interrupts are delivered only while the thread holds no request, so none is lost with its thread. */
static VALUE app_thread_next(VALUE self) {
  onc_app_thread *thread = rb_check_typeddata(self, &type);
  if (!thread || onc_context_inherited_by_fork(thread->waiter.dispatcher->context)) return Qnil;
  if (onc_rb_own_waiter() != &thread->waiter) onc_rb_set_own_waiter(&thread->waiter);

  onc_time gc = gc_clock();
  onc_time now = onc_now();
  if (onc_app_thread_finish(thread, now, gc) ||
      (now > thread->yields_at && onc_app_thread_has_work(thread))) {
    now = let_others_run(thread, now);
    gc = gc_clock();
  }
  VALUE wrapper = onc_rb_exchange_new();
  for (;;) {
    onc_exchange *exchange = onc_app_thread_take(thread, now, gc);
    if (exchange) {
      DATA_PTR(wrapper) = onc_exchange_retain(exchange);
      return wrapper;
    }
    bool dismissed = rb_thread_call_without_gvl2(wait_for_work, thread, interrupt, &thread->waiter) != NULL;
    if (dismissed) return Qnil;
    rb_thread_check_ints();
    gc = gc_clock();
    now = onc_now();
    thread->yields_at = now + LONGEST_RUN;
  }
}

static VALUE app_thread_leave(VALUE self) {
  onc_app_thread *thread = rb_check_typeddata(self, &type);
  DATA_PTR(self) = NULL;
  if (thread == onc_rb_own_thread()) onc_rb_set_own_waiter(NULL);
  if (thread) free_app_thread(thread);
  return Qnil;
}

static VALUE app_thread_timing(VALUE class) {
  (void)class;
  onc_app_thread *thread = onc_rb_own_thread();
  onc_timing timing;
  if (!thread || !onc_app_thread_timing(thread, gc_clock(), &timing)) return Qnil;
  VALUE gvl[ONC_GVL_STATES];
  for (int state = 0; state < ONC_GVL_STATES; state++)
    gvl[state] =
        thread->waiter.dispatcher->context->settings.sees_gvl ? onc_rb_seconds(timing.gvl[state]) : Qnil;
  return rb_ary_new_from_args(6, onc_rb_seconds(timing.queue), gvl[ONC_GVL_RUNNING], gvl[ONC_GVL_IDLE],
                              gvl[ONC_GVL_STALLED], onc_rb_seconds(timing.cpu), onc_rb_seconds(timing.gc));
}

static VALUE app_thread_name_route(VALUE class, VALUE route) {
  (void)class;
  StringValue(route);
  if (onc_rb_own_thread()) onc_app_thread_name_route(onc_rb_own_thread(), onc_rb_slice(route));
  return Qnil;
}

static VALUE app_thread_mark_io_bound(VALUE class) {
  (void)class;
  if (onc_rb_own_waiter()) onc_waiter_mark_io_bound(onc_rb_own_waiter());
  return Qnil;
}

static void *await_place(void *waiter) {
  onc_waiter_await_place(waiter);
  return NULL;
}

static VALUE app_thread_borrow(VALUE class) {
  (void)class;
  for (onc_waiter *waiter; (waiter = onc_rb_own_waiter()) && !onc_waiter_borrow(waiter);
       rb_thread_check_ints()) {
    rb_thread_call_without_gvl2(await_place, waiter, interrupt, waiter);
    if (onc_waiter_end_wait(waiter)) break;
  }
  return Qnil;
}

static VALUE app_thread_give_back(VALUE class) {
  (void)class;
  if (onc_rb_own_waiter()) onc_waiter_give_back(onc_rb_own_waiter());
  return Qnil;
}

static VALUE app_thread_note_refusal(VALUE class) {
  (void)class;
  if (onc_rb_own_waiter()) onc_dispatcher_note_refusal(onc_rb_own_waiter()->dispatcher);
  return Qnil;
}

static VALUE thread_number(VALUE self) {
  const onc_app_thread *thread = rb_check_typeddata(self, &type);
  return thread ? ULL2NUM(thread->number) : Qnil;
}

void onc_rb_define_app_thread(VALUE native) {
  rb_global_variable(&app_thread_class);
  app_thread_class = rb_define_class_under(native, "AppThread", rb_cObject);
  rb_undef_alloc_func(app_thread_class);
  rb_define_singleton_method(app_thread_class, "timing", app_thread_timing, 0);
  rb_define_singleton_method(app_thread_class, "name_route", app_thread_name_route, 1);
  rb_define_singleton_method(app_thread_class, "mark_io_bound", app_thread_mark_io_bound, 0);
  rb_define_singleton_method(app_thread_class, "borrow", app_thread_borrow, 0);
  rb_define_singleton_method(app_thread_class, "give_back", app_thread_give_back, 0);
  rb_define_singleton_method(app_thread_class, "note_refusal", app_thread_note_refusal, 0);
  rb_define_method(app_thread_class, "number", thread_number, 0);
  rb_define_method(app_thread_class, "next", app_thread_next, 0);
  rb_define_method(app_thread_class, "leave", app_thread_leave, 0);
}
