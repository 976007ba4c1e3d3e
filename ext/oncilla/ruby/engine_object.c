/* Oncilla::Native::Engine. In a child that the app has forked, every method does nothing. */
#include "ruby/binding.h"

#include "engine/engine.h"

static void free_engine(void *data) {
  onc_engine *engine = data;
  if (onc_context_inherited_by_fork(engine->context)) return;
  onc_rb_forget_dispatcher(onc_engine_dispatcher(engine));
  onc_engine_destroy(engine);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::Engine",
                                    .function = {.dfree = free_engine},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

static onc_engine *engine_of(VALUE self) {
  onc_engine *engine = rb_check_typeddata(self, &type);
  return engine && !onc_context_inherited_by_fork(engine->context) ? engine : NULL;
}

static onc_dispatcher *dispatcher_of(VALUE self) {
  return engine_of(self) ? onc_engine_dispatcher(engine_of(self)) : NULL;
}

static VALUE engine_open(VALUE class, VALUE source, VALUE notices, VALUE shared, VALUE slot) {
  VALUE self = TypedData_Wrap_Struct(class, &type, NULL);
  onc_settings settings = {0};
  VALUE borrowed = onc_rb_read_settings(source, &settings);
  if (!NIL_P(slot)) onc_rb_hook_gvl(&settings);
  DATA_PTR(self) = onc_engine_create(&settings, NUM2INT(notices), onc_rb_shared_state_get(shared),
                                     NIL_P(slot) ? ONC_PROBES : onc_rb_slot_index(slot));
  RB_GC_GUARD(borrowed);
  if (!DATA_PTR(self)) rb_sys_fail("creating the engine");
  return self;
}

static VALUE engine_listen(VALUE self, VALUE fd, VALUE tls, VALUE exclusive, VALUE no_delay) {
  onc_listen_options options = {onc_rb_tls_get(tls), RTEST(exclusive), RTEST(no_delay)};
  if (engine_of(self) && !onc_engine_listen(engine_of(self), NUM2INT(fd), options))
    rb_sys_fail("watching a listener");
  return Qnil;
}

static VALUE engine_start(VALUE self) {
  if (engine_of(self) && !onc_engine_start(engine_of(self))) rb_sys_fail("starting the I/O thread");
  if (dispatcher_of(self)) onc_rb_schedule_background(dispatcher_of(self));
  return Qnil;
}

static VALUE engine_log_to(VALUE self, VALUE fd) {
  if (engine_of(self) && !onc_context_log_to(engine_of(self)->context, NUM2INT(fd)))
    rb_sys_fail("opening the access log");
  return Qnil;
}

static VALUE engine_log_gvl_to(VALUE self, VALUE folder) {
  if (engine_of(self) && !onc_context_log_gvl_to(engine_of(self)->context, StringValueCStr(folder)))
    rb_sys_fail("opening the GVL log");
  return Qnil;
}

typedef struct {
  onc_exchange **exchanges;
  size_t count;
} running_list;

static VALUE describe_running(VALUE argument) {
  const running_list *list = (const running_list *)argument;
  VALUE rows = rb_ary_new();
  for (size_t i = 0; i < list->count; i++) {
    const onc_exchange *exchange = list->exchanges[i];
    rb_ary_push(
        rows, rb_ary_new_from_args(6, ULL2NUM(exchange->arrival.serial), ULL2NUM(exchange->run.thread_number),
                                   onc_rb_binary(onc_span_in(exchange->head, exchange->request.method)),
                                   onc_rb_binary(onc_span_in(exchange->head, exchange->request.path)),
                                   onc_rb_seconds(onc_now() - exchange->job.started),
                                   exchange->writer.streams || exchange->job.long_poll ? Qtrue : Qfalse));
  }
  return rows;
}

static VALUE release_running(VALUE argument) {
  const running_list *list = (const running_list *)argument;
  for (size_t i = 0; i < list->count; i++) onc_exchange_release(list->exchanges[i]);
  xfree(list->exchanges);
  return Qnil;
}

static VALUE engine_running(VALUE self) {
  onc_dispatcher *dispatcher = dispatcher_of(self);
  if (!dispatcher) return rb_ary_new();
  size_t room = atomic_load(&dispatcher->context->slot->gauges.busy) + 1;
  running_list list = {ALLOC_N(onc_exchange *, room), 0};
  list.count = onc_dispatcher_list_running(dispatcher, list.exchanges, room);
  return rb_ensure(describe_running, (VALUE)&list, release_running, (VALUE)&list);
}

static VALUE engine_routes(VALUE self) {
  onc_route_row rows[ONC_LISTED_ROUTES] = {0};
  if (engine_of(self)) onc_route_stats_read(&engine_of(self)->context->routes, rows);
  VALUE routes = rb_ary_new();
  for (const onc_route_row *row = rows; row < rows + ONC_LISTED_ROUTES; row++) {
    if (row->requests < 0.5) continue;
    rb_ary_push(routes, rb_ary_new_from_args(4, onc_rb_binary((onc_slice){row->name, row->name_len}),
                                             DBL2NUM(row->requests), DBL2NUM(row->expected),
                                             DBL2NUM(row->held_back)));
  }
  return routes;
}

static VALUE engine_reserve_thread(VALUE self) {
  if (!dispatcher_of(self) || !onc_app_thread_wanted(dispatcher_of(self))) return Qnil;
  VALUE thread = onc_rb_app_thread_new();
  DATA_PTR(thread) = onc_app_thread_create(dispatcher_of(self));
  return DATA_PTR(thread) ? thread : Qnil;
}

static VALUE engine_resize(VALUE self, VALUE min, VALUE max) {
  size_t least = NUM2SIZET(min), most = NUM2SIZET(max);
  if (dispatcher_of(self)) onc_dispatcher_resize(dispatcher_of(self), least, most);
  return Qnil;
}

static VALUE engine_retire(VALUE self) {
  if (engine_of(self)) onc_engine_retire(engine_of(self));
  return Qnil;
}

static VALUE engine_drain(VALUE self) {
  if (engine_of(self)) onc_engine_drain(engine_of(self));
  return Qnil;
}

static VALUE engine_close_streams(VALUE self) {
  if (engine_of(self)) onc_engine_close_streams(engine_of(self));
  return Qnil;
}

static VALUE engine_defer_streams(VALUE self) {
  if (engine_of(self)) onc_engine_defer_streams(engine_of(self));
  return Qnil;
}

static VALUE engine_cut_off_older(VALUE self, VALUE seconds) {
  onc_time arrival = onc_now() - onc_rb_duration(seconds);
  if (engine_of(self)) onc_engine_cut_off_before(engine_of(self), arrival);
  return Qnil;
}

static VALUE engine_note_refusal(VALUE self) {
  if (dispatcher_of(self)) onc_dispatcher_note_refusal(dispatcher_of(self));
  return Qnil;
}

static VALUE engine_count_hijacked(VALUE self, VALUE websockets, VALUE streams) {
  if (!engine_of(self)) return Qnil;
  engine_of(self)->context->slot->websockets = NUM2UINT(websockets);
  engine_of(self)->context->slot->hijacked_streams = NUM2UINT(streams);
  return Qnil;
}

static VALUE engine_return_ticket(VALUE self, VALUE number) {
  onc_client_ticket ticket = NUM2UINT(number);
  onc_context *context = engine_of(self) ? engine_of(self)->context : NULL;
  if (context) onc_client_counts_remove(&context->shared, context->slot, &ticket);
  return Qnil;
}

static VALUE engine_count_collections(VALUE self, VALUE nanoseconds, VALUE minor, VALUE major) {
  if (!engine_of(self)) return Qnil;
  onc_totals *totals = &engine_of(self)->context->slot->totals;
  onc_count_time(&totals->gc_microseconds, NUM2LL(nanoseconds));
  onc_count(&totals->collections[0], NUM2ULL(minor));
  onc_count(&totals->collections[1], NUM2ULL(major));
  return Qnil;
}

static VALUE engine_note_interpreter(VALUE self, VALUE yjit, VALUE heap_slots) {
  Check_Type(heap_slots, T_ARRAY);
  if (!engine_of(self)) return Qnil;
  onc_interpreter *interpreter = &engine_of(self)->context->interpreter;
  interpreter->yjit = RTEST(yjit);
  for (long heap = 0; heap < ONC_HEAPS && heap < RARRAY_LEN(heap_slots); heap++)
    interpreter->heap_slots[heap] = NUM2UINT(rb_ary_entry(heap_slots, heap));
  return Qnil;
}

static VALUE engine_counts(VALUE self) {
  onc_drain_counts counts =
      engine_of(self) ? onc_engine_drain_counts(engine_of(self)) : (onc_drain_counts){0};
  return rb_ary_new_from_args(3, SIZET2NUM(counts.requests), SIZET2NUM(counts.streams),
                              SIZET2NUM(counts.idle));
}

/* Keeping the GVL is safe, since the I/O thread never needs it. */
static VALUE engine_halt(VALUE self) {
  if (!engine_of(self)) return rb_str_new(NULL, 0);
  onc_engine_halt(engine_of(self));
  return onc_rb_binary(onc_engine_cut_off(engine_of(self)));
}

static VALUE engine_close(VALUE self) {
  onc_engine *engine = engine_of(self);
  if (!engine) return Qnil;
  onc_engine_halt(engine);
  onc_context_close(engine->context);
  DATA_PTR(self) = NULL;
  free_engine(engine);
  return Qnil;
}

void onc_rb_define_engine(VALUE native) {
  VALUE class = rb_define_class_under(native, "Engine", rb_cObject);
  rb_undef_alloc_func(class);
  rb_define_singleton_method(class, "open", engine_open, 4);
  rb_define_method(class, "listen", engine_listen, 4);
  rb_define_method(class, "start", engine_start, 0);
  rb_define_method(class, "log_to", engine_log_to, 1);
  rb_define_method(class, "log_gvl_to", engine_log_gvl_to, 1);
  rb_define_method(class, "running", engine_running, 0);
  rb_define_method(class, "routes", engine_routes, 0);
  rb_define_method(class, "reserve_thread", engine_reserve_thread, 0);
  rb_define_method(class, "resize", engine_resize, 2);
  rb_define_method(class, "retire", engine_retire, 0);
  rb_define_method(class, "drain", engine_drain, 0);
  rb_define_method(class, "close_streams", engine_close_streams, 0);
  rb_define_method(class, "defer_streams", engine_defer_streams, 0);
  rb_define_method(class, "cut_off_older", engine_cut_off_older, 1);
  rb_define_method(class, "note_refusal", engine_note_refusal, 0);
  rb_define_method(class, "count_hijacked", engine_count_hijacked, 2);
  rb_define_method(class, "return_ticket", engine_return_ticket, 1);
  rb_define_method(class, "count_collections", engine_count_collections, 3);
  rb_define_method(class, "note_interpreter", engine_note_interpreter, 2);
  rb_define_method(class, "drain_counts", engine_counts, 0);
  rb_define_method(class, "halt", engine_halt, 0);
  rb_define_method(class, "close", engine_close, 0);
}
