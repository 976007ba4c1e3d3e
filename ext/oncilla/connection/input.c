#include "connection/input.h"

/* So much is always taken, so that clients with large heads cannot shut out ordinary ones. */
#define ORDINARY_HEAD ((uint64_t)8 * 1024)

static void recount(onc_input *input) {
  onc_budget_give_back(input->memory, input->charged);
  input->charged =
      input->head_len + input->bytes.len > ORDINARY_HEAD ? input->head_len + input->bytes.capacity : 0;
  if (input->charged > 0) onc_budget_charge(input->memory, input->charged);
}

bool onc_input_may_keep(const onc_input *input, size_t len) {
  uint64_t wanted = (uint64_t)input->head_len + len;
  return wanted <= ORDINARY_HEAD || wanted <= input->charged ||
         onc_budget_has_room(input->memory, wanted - input->charged);
}

/* The bytes leave the input meanwhile, since the consumer may discard what it finds there. */
static void feed_joined(onc_input *input, onc_slice fresh, onc_consumer *consume, void *argument) {
  onc_buffer joined = input->bytes;
  input->bytes = (onc_buffer){0};
  onc_buffer_append(&joined, fresh);
  onc_slice rest = onc_buffer_slice(&joined);
  if (!joined.failed) rest = consume(argument, rest);
  if (joined.failed || rest.len > joined.capacity / 2) {
    onc_buffer_consume(&joined, joined.len - rest.len);
    input->bytes = joined;
  } else { /* A few bytes must not keep the memory of a large head. */
    onc_buffer_append(&input->bytes, rest);
    onc_buffer_destroy(&joined);
  }
}

/* Most requests arrive whole and are parsed where they were read. */
bool onc_input_feed(onc_input *input, onc_slice fresh, onc_consumer *consume, void *argument) {
  if (input->bytes.len > 0)
    feed_joined(input, fresh, consume, argument);
  else if (fresh.len > 0)
    onc_buffer_append(&input->bytes, consume(argument, fresh));
  recount(input);
  return !input->bytes.failed;
}

void onc_input_drop_head(onc_input *input) {
  input->head_len = 0;
  recount(input);
}

onc_buffer onc_input_take(onc_input *input) {
  onc_buffer bytes = input->bytes;
  input->bytes = (onc_buffer){0};
  recount(input);
  return bytes;
}

void onc_input_discard(onc_input *input) {
  onc_buffer_destroy(&input->bytes);
  recount(input);
}
