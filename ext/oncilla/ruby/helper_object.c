/* Oncilla::Native::Helper: lets another thread work for the request of the one that creates it. */
#include "ruby/binding.h"

typedef struct {
  onc_waiter waiter;
  onc_exchange *exchange;
} helper;

static void free_helper(void *pointer) {
  helper *self = pointer;
  if (!onc_context_inherited_by_fork(self->exchange->context)) {
    onc_waiter_destroy(&self->waiter);
    onc_exchange_release(self->exchange);
  }
  xfree(self);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::Helper",
                                    .function = {.dfree = free_helper},
                                    .flags = RUBY_TYPED_WB_PROTECTED};

/* Only an app thread itself changes which job it has. */
static VALUE helper_create(VALUE class) {
  onc_app_thread *owner = onc_rb_own_thread();
  if (!owner || !owner->waiter.thread.job) return Qnil;
  VALUE object = TypedData_Wrap_Struct(class, &type, NULL);
  helper *self = ALLOC(helper);
  onc_waiter_init(&self->waiter, owner->waiter.dispatcher);
  self->exchange = onc_exchange_retain(onc_exchange_of(owner->waiter.thread.job));
  DATA_PTR(object) = self;
  return object;
}

static VALUE end_help(VALUE pointer) {
  helper *self = (helper *)pointer;
  if (onc_rb_own_waiter()) onc_waiter_detach(&self->waiter);
  onc_rb_set_own_waiter(NULL);
  free_helper(self);
  return Qnil;
}

/* It takes the helper out of the object, so that no collection can free what the scheduler points to. */
static VALUE helper_work(VALUE object) {
  helper *self = rb_check_typeddata(object, &type);
  if (!self || onc_rb_own_waiter() || onc_context_inherited_by_fork(self->exchange->context))
    return rb_yield(Qnil);
  onc_rb_set_own_waiter(&self->waiter);
  DATA_PTR(object) = NULL;
  onc_waiter_attach(&self->waiter, self->exchange);
  return rb_ensure(rb_yield, Qnil, end_help, (VALUE)self);
}

void onc_rb_define_helper(VALUE native) {
  VALUE class = rb_define_class_under(native, "Helper", rb_cObject);
  rb_undef_alloc_func(class);
  rb_define_singleton_method(class, "create", helper_create, 0);
  rb_define_method(class, "work", helper_work, 0);
}
