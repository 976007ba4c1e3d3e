/* Oncilla::Native::Exchange: a request, and the means to answer it.
 *
 * The object lets go of its exchange when the response ends. If the app drops it before that, the collector
 * aborts the response, so no connection waits for ever. */
#include "ruby/binding.h"

#include <ruby/thread.h>

#include "exchange/response_writer.h"
#include "io/descriptor.h"

static VALUE exchange_class;

static void abandon(void *pointer) {
  onc_exchange *exchange = pointer;
  if (onc_context_inherited_by_fork(exchange->context)) return;
  onc_writer_abort(exchange);
  onc_exchange_release(exchange);
}

static const rb_data_type_t type = {.wrap_struct_name = "Oncilla::Native::Exchange",
                                    .function = {.dfree = abandon},
                                    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED};

VALUE onc_rb_exchange_new(void) { return TypedData_Wrap_Struct(exchange_class, &type, NULL); }

NORETURN(static void raise_gone(void));
static void raise_gone(void) {
  rb_raise(rb_path2class("Oncilla::ClientDisconnected"), "the client has disconnected");
}

static onc_exchange *peek(VALUE self) {
  onc_exchange *exchange = rb_check_typeddata(self, &type);
  return exchange && !onc_context_inherited_by_fork(exchange->context) ? exchange : NULL;
}

onc_exchange *onc_rb_exchange_get(VALUE self) {
  onc_exchange *exchange = peek(self);
  if (!exchange && DATA_PTR(self)) raise_gone(); /* In a forked child, whose sockets are closed. */
  if (!exchange) rb_raise(rb_eIOError, "the response has ended");
  if (exchange->writer.busy) rb_raise(rb_eIOError, "another thread is writing the response");
  return exchange;
}

static void let_go(VALUE self) {
  onc_exchange *exchange = DATA_PTR(self);
  DATA_PTR(self) = NULL;
  onc_exchange_release(exchange);
}

typedef onc_writer_result blocking_function(onc_exchange *exchange, onc_slice *bytes);

typedef struct {
  blocking_function *function;
  onc_exchange *exchange;
  onc_slice *bytes;
  onc_writer_result result;
} blocking_call;

static onc_writer_result write_bytes(onc_exchange *exchange, onc_slice *bytes) {
  return onc_writer_write(exchange, bytes, true);
}

static onc_writer_result copy_file(onc_exchange *exchange, onc_slice *unused) {
  (void)unused;
  return onc_writer_copy_file(exchange);
}

static onc_writer_result await_socket(onc_exchange *exchange, onc_slice *unused) {
  (void)unused;
  return onc_writer_hijack(exchange);
}

static void *run_blocking(void *argument) {
  blocking_call *call = argument;
  call->result = call->function(call->exchange, call->bytes);
  return NULL;
}

static void interrupt(void *exchange) { onc_writer_interrupt(exchange); }

/* Ruby 3.1 reports no waits, but this one is the server's own. */
static void report_wait(const onc_exchange *exchange, onc_gvl_state state) {
  if (!exchange->context->settings.sees_gvl && onc_rb_own_waiter())
    onc_waiter_observe(onc_rb_own_waiter(), state, NULL);
}

static onc_writer_result block(VALUE self, blocking_function *function, onc_slice *bytes) {
  for (;;) {
    blocking_call call = {function, onc_rb_exchange_get(self), bytes, ONC_WRITER_AGAIN};
    call.exchange->writer.busy = true;
    atomic_store(&call.exchange->channel.interrupted, false);
    report_wait(call.exchange, ONC_GVL_IDLE);
    rb_thread_call_without_gvl2(run_blocking, &call, interrupt, call.exchange);
    report_wait(call.exchange, ONC_GVL_RUNNING);
    call.exchange->writer.busy = false;
    if (call.result != ONC_WRITER_AGAIN) return call.result;
    rb_thread_check_ints();
  }
}

static VALUE exchange_env_template(VALUE class, VALUE shared) {
  (void)class;
  Check_Type(shared, T_HASH);
  return onc_rb_env_template(shared);
}

static VALUE exchange_env(VALUE self, VALUE template, VALUE legacy_version) {
  Check_Type(template, T_HASH);
  return onc_rb_build_env(onc_rb_exchange_get(self), template, RTEST(legacy_version));
}

/* Hands the body over, once, as a String. Gives nil if it is empty, and :file if it is in one. */
static VALUE exchange_take_body(VALUE self) {
  onc_exchange *exchange = onc_rb_exchange_get(self);
  if (exchange->body.file) return ID2SYM(rb_intern("file"));
  if (exchange->body.memory.len == 0) return Qnil;
  VALUE body = onc_rb_binary(onc_buffer_slice(&exchange->body.memory));
  onc_exchange_drop_body(exchange);
  return body;
}

/* The file's descriptor, which the caller then owns. */
static VALUE exchange_take_body_file(VALUE self) {
  onc_file *file = onc_rb_exchange_get(self)->body.file;
  if (!file || file->fd < 0) rb_raise(rb_eIOError, "the request has no file to take");
  VALUE descriptor = INT2FIX(file->fd);
  file->fd = -1;
  return descriptor;
}

/* Hints are advice, so one that comes too late or cannot be sent is dropped. */
static VALUE exchange_hint(VALUE self, VALUE headers) {
  VALUE text = onc_rb_field_lines(headers);
  onc_exchange *exchange = peek(self);
  if (exchange && !exchange->writer.busy) onc_writer_hint(exchange, onc_rb_slice(text));
  RB_GC_GUARD(text);
  return Qnil;
}

static void add_field(void *self, onc_slice name, onc_slice value) {
  onc_writer_add_field(onc_rb_exchange_get((VALUE)self), name, value);
}

static void write_head(VALUE self, VALUE status, VALUE headers, uint64_t body_length, bool hijacked) {
  VALUE code = RB_INTEGER_TYPE_P(status) ? status : rb_funcall(status, rb_intern("to_i"), 0);
  if (!FIXNUM_P(code) || FIX2LONG(code) < 100 || FIX2LONG(code) > 999)
    rb_raise(rb_eArgError, "the response's status is %+" PRIsVALUE ", not a number from 100 to 999", status);
  if (onc_rb_exchange_get(self)->writer.committed) rb_raise(rb_eIOError, "the response has already begun");

  onc_writer_begin(onc_rb_exchange_get(self), (int)FIX2LONG(code));
  onc_rb_each_field(headers, add_field, (void *)self);
  onc_writer_end_head(onc_rb_exchange_get(self), body_length, hijacked);
}

static void write_piece(VALUE self, VALUE string) {
  StringValue(string);
  onc_exchange *exchange = onc_rb_exchange_get(self);
  size_t len = onc_writer_open_piece(exchange, (size_t)RSTRING_LEN(string));
  onc_slice bytes = {RSTRING_PTR(string), len};
  onc_writer_result result = onc_writer_write(exchange, &bytes, false);
  if (result == ONC_WRITER_AGAIN) {
    string = onc_rb_private_copy(string);
    bytes = (onc_slice){RSTRING_PTR(string), len};
    result = block(self, write_bytes, &bytes);
  }
  RB_GC_GUARD(string);
  if (result == ONC_WRITER_GONE) raise_gone();
}

static VALUE exchange_finish(VALUE self) {
  bool delivered = onc_writer_end(onc_rb_exchange_get(self));
  let_go(self);
  if (!delivered) raise_gone();
  return Qnil;
}

/* A whole response, from an Array of Strings. */
static VALUE exchange_respond(VALUE self, VALUE status, VALUE headers, VALUE parts) {
  Check_Type(parts, T_ARRAY);
  uint64_t length = 0;
  for (long i = 0; i < RARRAY_LEN(parts); i++) {
    VALUE part = RARRAY_AREF(parts, i);
    if (!NIL_P(part)) length += (uint64_t)RSTRING_LEN(StringValue(part));
  }
  write_head(self, status, headers, length, false);
  for (long i = 0; i < RARRAY_LEN(parts); i++)
    if (!NIL_P(RARRAY_AREF(parts, i))) write_piece(self, RARRAY_AREF(parts, i));
  return exchange_finish(self);
}

/* A whole response, from a range of a file. The caller keeps the descriptor. */
static VALUE exchange_respond_with_file(VALUE self, VALUE status, VALUE headers, VALUE fd, VALUE offset,
                                        VALUE size) {
  uint64_t from = NUM2ULL(offset), length = NUM2ULL(size);
  int original = NUM2INT(fd);
  write_head(self, status, headers, length, false);
  onc_exchange *exchange = onc_rb_exchange_get(self);
  onc_file *file = onc_file_adopt(onc_duplicate(original));
  if (!file) rb_sys_fail("keeping the response's file open");
  onc_writer_open_file(exchange, file, from, length);
  onc_writer_result result = block(self, copy_file, NULL);
  if (result == ONC_WRITER_GONE) raise_gone();
  if (result == ONC_WRITER_UNREADABLE)
    rb_raise(rb_eIOError, "the response's file has changed, or cannot be read");
  return exchange_finish(self);
}

static VALUE exchange_flush(VALUE self) {
  if (!onc_writer_flush(onc_rb_exchange_get(self))) raise_gone();
  return Qnil;
}

/* The head of a response whose length is not known. Returns whether the response may have a body.
 * The head leaves with the first piece, so that a body which fails at once can still give a 500. */
static VALUE exchange_start(VALUE self, VALUE status, VALUE headers) {
  /* Better not to run a late body at all than to raise in the middle of it. */
  if (atomic_load(&onc_rb_exchange_get(self)->run.lateness) != ONC_ON_TIME) raise_gone();
  write_head(self, status, headers, ONC_LENGTH_UNKNOWN, false);
  const onc_response *response = &onc_rb_exchange_get(self)->writer.response;
  if (!response->has_body) return Qfalse;
  if (response->event_stream) exchange_flush(self); /* Its first event may be long in coming. */
  return Qtrue;
}

static VALUE exchange_write(VALUE self, VALUE string) {
  write_piece(self, string);
  return exchange_flush(self);
}

/* All of it, or nothing. Returns which. */
static VALUE exchange_write_if_room(VALUE self, VALUE string) {
  StringValue(string);
  bool written = onc_writer_write_if_room(onc_rb_exchange_get(self), onc_rb_slice(string));
  exchange_flush(self);
  return written ? Qtrue : Qfalse;
}

static VALUE exchange_http2(VALUE self) {
  const onc_exchange *exchange = peek(self);
  return exchange && exchange->request.http2 ? Qtrue : Qfalse;
}

/* The head of a response that the app will continue on the socket itself. */
static VALUE exchange_start_hijacked(VALUE self, VALUE status, VALUE headers) {
  write_head(self, status, headers, ONC_LENGTH_UNKNOWN, true);
  return Qnil;
}

/* Waits for the I/O thread to give the socket up. Taking it is a second step, since a wait may end in an
 * interrupt, and the exchange must then still be there to close it. */
static VALUE exchange_hijack(VALUE self) {
  if (onc_rb_exchange_get(self)->request.http2)
    rb_raise(rb_eIOError, "an HTTP/2 request cannot be hijacked. List its path in `http1_only`");
  if (block(self, await_socket, NULL) == ONC_WRITER_GONE) raise_gone();
  return Qnil;
}

/* Returns the socket's descriptor, which the caller then owns, whether it is a Unix socket, the bytes
 * that were read beyond the request, and its client's ticket. */
static VALUE exchange_take_socket(VALUE self) {
  onc_exchange *exchange = onc_rb_exchange_get(self);
  if (!atomic_load(&exchange->channel.closed) || exchange->hijack.fd < 0)
    rb_raise(rb_eIOError, "the request has no socket to take");
  VALUE result = rb_ary_new_from_args(
      4, INT2FIX(exchange->hijack.fd),
      exchange->client.peer.over_unix || exchange->client.secure ? Qtrue : Qfalse,
      onc_rb_binary(onc_buffer_slice(&exchange->hijack.read_ahead)), UINT2NUM(exchange->hijack.ticket));
  exchange->hijack.fd = -1;
  exchange->hijack.ticket = 0;
  let_go(self);
  return result;
}

/* Whether it is too late to start a different response. */
static VALUE exchange_committed(VALUE self) {
  const onc_exchange *exchange = peek(self);
  return !exchange || exchange->writer.busy || exchange->writer.committed ? Qtrue : Qfalse;
}

/* Whether this exchange can be the cause of a ClientDisconnected. */
static VALUE exchange_gone(VALUE self) {
  const onc_exchange *exchange = peek(self);
  return !exchange || atomic_load(&exchange->channel.closed) ? Qtrue : Qfalse;
}

static VALUE exchange_peer_certificate(VALUE self) {
  const onc_buffer *der = &onc_rb_exchange_get(self)->client.certificate;
  return der->len > 0 ? onc_rb_binary(onc_buffer_slice(der)) : Qnil;
}

static VALUE exchange_client_closed(VALUE self) {
  const onc_exchange *exchange = peek(self);
  return exchange && (atomic_load(&exchange->client_closed) || atomic_load(&exchange->channel.closed))
             ? Qtrue
             : Qfalse;
}

typedef struct {
  onc_exchange *exchange;
  int fd;
  bool done;
} socket_copy;

static void *copy_socket(void *argument) {
  socket_copy *copy = argument;
  copy->fd = onc_exchange_copy_socket(copy->exchange);
  copy->done = true;
  return NULL;
}

/* The I/O thread's turn may include a handshake or a write to disk, which the rest of Ruby must not wait for.
 */
static VALUE exchange_copy_socket(VALUE self) {
  socket_copy copy = {.exchange = peek(self), .fd = -1};
  if (!copy.exchange) return Qnil;
  onc_exchange_retain(copy.exchange);
  rb_thread_call_without_gvl2(copy_socket, &copy, NULL, NULL);
  if (!copy.done) copy_socket(&copy); /* Ruby skips the call while an interrupt is pending. */
  onc_exchange_release(copy.exchange);
  return copy.fd < 0 ? Qnil : INT2FIX(copy.fd);
}

static VALUE exchange_time_out_after(VALUE self, VALUE seconds) {
  onc_time duration = onc_rb_duration(seconds);
  return peek(self) && onc_exchange_set_deadline(peek(self), duration) ? Qtrue : Qfalse;
}

static VALUE exchange_abort(VALUE self) {
  onc_exchange *exchange = peek(self);
  if (!exchange) return Qnil;
  onc_writer_abort(exchange);
  if (!exchange->writer.busy) let_go(self);
  return Qnil;
}

void onc_rb_define_exchange(VALUE native) {
  rb_global_variable(&exchange_class);
  exchange_class = rb_define_class_under(native, "Exchange", rb_cObject);
  rb_undef_alloc_func(exchange_class);
  rb_define_singleton_method(exchange_class, "env_template", exchange_env_template, 1);
  rb_define_method(exchange_class, "env", exchange_env, 2);
  rb_define_method(exchange_class, "take_body", exchange_take_body, 0);
  rb_define_method(exchange_class, "take_body_file", exchange_take_body_file, 0);
  rb_define_method(exchange_class, "hint", exchange_hint, 1);
  rb_define_method(exchange_class, "respond", exchange_respond, 3);
  rb_define_method(exchange_class, "respond_with_file", exchange_respond_with_file, 5);
  rb_define_method(exchange_class, "start", exchange_start, 2);
  rb_define_method(exchange_class, "start_hijacked", exchange_start_hijacked, 2);
  rb_define_method(exchange_class, "write", exchange_write, 1);
  rb_define_method(exchange_class, "write_if_room", exchange_write_if_room, 1);
  rb_define_method(exchange_class, "flush", exchange_flush, 0);
  rb_define_method(exchange_class, "finish", exchange_finish, 0);
  rb_define_method(exchange_class, "http2?", exchange_http2, 0);
  rb_define_method(exchange_class, "hijack", exchange_hijack, 0);
  rb_define_method(exchange_class, "take_socket", exchange_take_socket, 0);
  rb_define_method(exchange_class, "committed?", exchange_committed, 0);
  rb_define_method(exchange_class, "gone?", exchange_gone, 0);
  rb_define_method(exchange_class, "client_closed?", exchange_client_closed, 0);
  rb_define_method(exchange_class, "time_out_after", exchange_time_out_after, 1);
  rb_define_method(exchange_class, "peer_certificate", exchange_peer_certificate, 0);
  rb_define_method(exchange_class, "copy_socket", exchange_copy_socket, 0);
  rb_define_method(exchange_class, "abort", exchange_abort, 0);
}
