/* What has been read from a connection and not yet consumed, such as part of a head or pipelined requests.
 * Large amounts count against head_memory_limit. */
#ifndef ONC_CONNECTION_INPUT_H
#define ONC_CONNECTION_INPUT_H

#include "base/budget.h"
#include "base/buffer.h"

typedef struct {
  onc_buffer bytes;
  size_t head_len; /* Of the head that the session holds, which counts too. Zero by `drop_head`. */
  uint64_t charged;
  onc_budget *memory;
} onc_input;

/* Returns the end of `bytes` that it did not consume. It may feed or take the input itself. */
typedef onc_slice onc_consumer(void *argument, onc_slice bytes);

/* Shows the consumer what was kept, followed by `fresh`, and keeps what is left. False if memory has run out.
 */
bool onc_input_feed(onc_input *input, onc_slice fresh, onc_consumer *consume, void *argument);
/* Whether the limit has room for `head_len` and so many unconsumed bytes. */
bool onc_input_may_keep(const onc_input *input, size_t len);
void onc_input_drop_head(onc_input *input);
/* The caller owns the result. */
onc_buffer onc_input_take(onc_input *input);
void onc_input_discard(onc_input *input);

#endif
